import pytest

from tests.operation.inbox import open_inbox
from tests.operation.scene import scenes


@pytest.fixture
def new_scene():
    with scenes() as add:
        yield add


@pytest.fixture
def scene(new_scene, database, prefect_api):
    return new_scene().follow()


@pytest.fixture
def inbox(monkeypatch):
    with open_inbox() as opened:
        monkeypatch.setenv("FORECOURT_NOTIFY", opened.url)
        yield opened
