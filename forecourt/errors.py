"""The one error that users are meant to see."""


class ForecourtError(Exception):
    """Something that the user can put right. Its message is one sentence that says what to do."""
