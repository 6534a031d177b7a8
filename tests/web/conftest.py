import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from app.service.ports import address_of, listen
from app.web.site import create_site
from tests.trained_market import typical_car, use_trained_market


@pytest.fixture
def market(new_database, prefect_api, monkeypatch):
    yield from use_trained_market(new_database, monkeypatch)


@contextmanager
def _served():
    site = create_site()
    server = uvicorn.Server(uvicorn.Config(site, lifespan="off", log_config=None))
    with listen("127.0.0.1", 0) as listener:
        address = address_of(listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
            site.state.jobs.close()
            site.state.overviews.close()


@pytest.fixture
def serve_site():
    """Starts the site on a free port, and returns a client for it."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(_served())


@pytest.fixture
def web(market, serve_site):
    return serve_site()


@pytest.fixture
def typed(market):
    """A car that the market knows well, as a form would send it."""
    car = typical_car()
    return {"make": car["make"], "model": car["model"], "year": int(car["year"]), "mileage": 81_234}
