"""Where notices go, as set on the Schedule page."""

import pytest

from db.connection import reading
from db.notices import read_targets
from forecourt_app.upkeep.notifying import send_now
from tests.operation.inbox import open_inbox


@pytest.fixture
def inbox():
    with open_inbox() as opened:
        yield opened


def stored():
    with reading() as connection:
        return [row.url for row in read_targets(connection)]


def test_a_target_gets_notices_only_if_its_host_is_public_or_allowed(web, inbox, monkeypatch, tmp_path):
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path))
    added = web.post("/schedule/targets", data={"address": inbox.url}, follow_redirects=True)
    refused = web.post("/schedule/test")
    assert "Target 1 (JSON) did not take the test notice" in refused.text
    assert inbox.notices == []

    monkeypatch.setenv("FORECOURT_WEB_PRIVATE_HOSTS", f"127.0.0.1:{inbox.server_port}")
    taken = web.post("/schedule/test")
    assert "Target 1 (JSON) took the test notice" in taken.text
    assert not any("secret-token" in page.text for page in (added, refused, taken))

    web.post("/schedule/targets/1/remove")
    send_now("After its removal", "")
    assert (stored(), inbox.titles) == ([], ["Forecourt: a test"])


def test_an_address_that_is_no_plain_notice_is_refused_and_not_shown_back(web):
    addresses = {
        "syslog://secret-token": "starts with",
        "json://a.example/secret-token json://b.example": "one address",
        "json://a.example/secret-token?template=notes.txt": "may set only",
        "mailtos://me:secret-token@a.example?mode=insecure": "over TLS",
        "tgram://secret-token": "incomplete or misspelt",
    }
    for address, advice in addresses.items():
        refused = web.post("/schedule/targets", data={"address": address})
        assert (refused.status_code, advice in refused.text) == (400, True)
        assert "secret-token" not in refused.text
    assert stored() == []
