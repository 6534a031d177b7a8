import asyncio

from forecourt_app.web import turns


def answered(paths, seconds_of):
    """The paths in the order in which their answers end, and the most that were being made at once."""
    ended, running, most = [], set(), 0

    async def site(scope, receive, send):
        nonlocal most
        running.add(scope["path"])
        most = max(most, len(running))
        await asyncio.sleep(seconds_of(scope["path"]))
        running.remove(scope["path"])
        ended.append(scope["path"])
        if "fails" in scope["path"]:
            raise ValueError

    async def ask():
        in_turn = turns.InTurn(site)
        asked = (in_turn({"type": "http", "path": path}, None, None) for path in paths)
        await asyncio.wait_for(asyncio.gather(*asked, return_exceptions=True), 30)

    asyncio.run(ask())
    return ended, most


def test_pages_are_made_in_the_order_of_their_coming_even_after_failures(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN_SECONDS", 60)
    paths = [f"/{'fails' * (number < 4)}{number}" for number in range(10)]
    assert answered(paths, lambda path: 0) == (paths, turns.TURNS)


def test_slow_requests_give_up_their_turns(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN_SECONDS", 0.01)
    slow = [f"/slow{number}" for number in range(turns.TURNS)]
    ended, _ = answered([*slow, "/quick"], lambda path: 1 if path in slow else 0)
    assert ended == ["/quick", *slow]


def test_the_health_check_and_static_files_do_not_wait(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_TURN_SECONDS", 60)
    slow = [f"/slow{number}" for number in range(turns.TURNS + 1)]
    ended, _ = answered([*slow, "/healthz", "/static/site.css"], lambda path: 0.05 if path in slow else 0)
    assert ended[:2] == ["/healthz", "/static/site.css"]
