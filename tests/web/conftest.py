from contextlib import ExitStack

import pytest

from tests.trained_market import typical_car
from tests.web.served import served


@pytest.fixture
def serve_site():
    """Starts the site on a free port, and returns a client for it."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(served())


@pytest.fixture
def web(trained_market, serve_site):
    return serve_site()


@pytest.fixture
def typed(trained_market):
    """A car that the market knows well, as a form would send it."""
    car = typical_car()
    return {"make": car["make"], "model": car["model"], "year": int(car["year"]), "mileage": 81_234}
