from hypothesis import settings

import forecourt  # noqa: F401  (limits the numeric libraries' threads before a test imports them)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
