import re
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from db.server import Cluster
from forecourt_app.answers.schedule import set_daily_time
from tests.loopback import serve
from tests.operation.inbox import open_inbox
from tests.operation.processes import descendants, kill_youngest, living
from tests.operation.scene import PATIENCE_SECONDS, wait_for
from tests.web.test_adding import FOCUSES, results


class Up:
    def __init__(self, program, folder, *options):
        self._said = folder / "said"
        with self._said.open("w") as said:
            self.process = subprocess.Popen([program, "up", *options], cwd=folder, stderr=said)

    def wait(self):
        wait_for(lambda: "stops everything" in self.said or self.process.poll() is not None)
        assert self.process.poll() is None, self.said
        self.web, self.prefect = re.findall(r"http://127.0.0.1:\d+", self.said)
        return self

    @property
    def said(self):
        return self._said.read_text()

    def ask(self, path, **body):
        def answer():
            given = httpx.post(f"{self.prefect}/api{path}", json=body, timeout=PATIENCE_SECONDS)
            # Prefect says so while its SQLite file is busy, and its own clients then ask again.
            return given.status_code != httpx.codes.SERVICE_UNAVAILABLE and given

        return wait_for(answer).raise_for_status().json()

    def start_daily(self):
        [daily] = self.ask("/deployments/filter", flows={"name": {"any_": ["daily"]}})
        self.ask(f"/deployments/{daily['id']}/create_flow_run")

    def runs(self, flow, **which):
        return self.ask(
            "/flow_runs/filter",
            flows={"name": {"any_": [flow]}},
            flow_runs=which,
            sort="EXPECTED_START_TIME_ASC",
        )

    def daily_states(self):
        """Of the scheduler's runs. The web page may also resume a first crawl, and the two then share it."""
        started = self.runs("daily", start_time={"is_null_": False})
        return [run["state_type"] for run in started if run["deployment_id"]]


@pytest.fixture
def home(prefect_api, tmp_path, monkeypatch):
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PREFECT_API_URL")
    yield tmp_path / "home"
    Cluster(tmp_path / "home").stop()


@pytest.fixture
def up(program, home, tmp_path, monkeypatch):
    for name in ("db.py", "tasks.py"):
        (tmp_path / name).write_text("raise SystemExit('a file of the user was imported')")
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
    started = []

    def launch(*options):
        started.append(Up(program, tmp_path, *options))
        return started[-1].wait()

    yield launch
    for each in started:
        each.process.terminate()
        each.process.wait()


def far_from_now(zone=None):
    """A time of day that is half a day off, so that no scheduled daily run joins in."""
    return f"{(datetime.now(zone).hour + 12) % 24:02}:17"


@contextmanager
def prefect_busy_for_a_moment(home):
    file = home / "prefect" / "prefect.db"
    with closing(sqlite3.connect(file, timeout=PATIENCE_SECONDS, check_same_thread=False)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        release = threading.Timer(0.5, connection.rollback)
        release.start()
        try:
            yield
        finally:
            release.join()


def assert_down_stops_everything(running, home, cli):
    children = descendants(running.process.pid)
    assert "has stopped" in cli("down").err
    assert running.process.wait() == 0
    assert not children.keys() & living().keys()
    assert Cluster(home).socket_folder() is None
    assert "Traceback" not in running.said
    assert "Nothing was running" in cli("down").err


def test_up_serves_everything_until_down(up, home, cli, program, monkeypatch):
    # An hour east of the tests' own zone, so that the schedule cannot be right by chance.
    zone = ZoneInfo(f"Etc/GMT{time.timezone // 3600 - 1:+}")
    at = far_from_now(zone)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone.key)
        first = up("--at", at, "--port", "0", "--prefect-port", "0")
    assert f"every day at {at} ({zone})" in first.said
    assert httpx.get(f"{first.web}/healthz").is_success
    assert "Prefect" in httpx.get(first.prefect, headers={"Accept": "text/html"}, follow_redirects=True).text
    assert {flow["name"] for flow in first.ask("/flows/filter")} >= {"daily", "retrain", "report", "watchdog"}
    assert (home / "prefect" / "api-url").read_text().strip() == f"{first.prefect}/api"
    planned = wait_for(lambda: first.runs("daily"))[0]["expected_start_time"]
    assert f"{datetime.fromisoformat(planned).astimezone(zone):%H:%M}" == at
    # A new time is planned at once, so that one which is about to come is not skipped.
    with prefect_busy_for_a_moment(home):
        set_daily_time(datetime.strptime(at, "%H:%M").time().replace(minute=43))
    assert {datetime.fromisoformat(run["expected_start_time"]).minute for run in first.runs("daily")} == {43}
    second = subprocess.run([program, "up", "--port", "0"], capture_output=True, text=True)
    assert (second.returncode, second.stderr) == (1, "Forecourt is already up: `forecourt down` stops it.\n")
    assert "forecourt down" in cli("restore", "backup", fails=True).err
    assert_down_stops_everything(first, home, cli)


@pytest.mark.slow
def test_up_outlives_its_children_and_comes_back_after_a_kill(up, home, new_scene, inbox, cli):
    """One story, since each start is dear."""
    at = far_from_now()
    first = up("--at", at, "--port", "0", "--prefect-port", "0")
    assert httpx.get(f"{first.web}/healthz").is_success
    kill_youngest(first.process.pid, "web_server")
    assert httpx.get(f"{first.web}/healthz", timeout=PATIENCE_SECONDS).is_success
    assert inbox.titles == ["Forecourt: the web service stopped"]

    scene = new_scene().follow()
    with scene.stalling(page=2) as is_stalled:
        first.start_daily()
        wait_for(is_stalled)
        kill_youngest(first.process.pid, "spawn_main")
        wait_for(lambda: len(inbox.notices) == 2)
    assert re.fullmatch(r"Forecourt: daily run 'all markets [\d-]+' crashed", inbox.titles[1])

    with scene.stalling(page=3) as is_stalled:
        first.start_daily()
        wait_for(is_stalled)
        [watchdog] = first.ask("/deployments/filter", flows={"name": {"any_": ["watchdog"]}})
        first.ask(f"/deployments/{watchdog['id']}/pause_deployment")
        children = descendants(first.process.pid)
        first.process.kill()
        ports = [address.rpartition(":")[2] for address in (first.web, first.prefect)]
        again = up("--at", at, "--port", ports[0], "--prefect-port", ports[1])
    assert not children.keys() & living().keys()
    wait_for(lambda: again.daily_states()[2:] in (["COMPLETED"], ["FAILED"]))
    assert again.daily_states() in (["CRASHED", ended, "COMPLETED"] for ended in ("CRASHED", "CANCELLED"))
    assert [each["name"] for each in again.ask("/deployments/filter") if each["paused"]] == [watchdog["name"]]
    assert scene.asked == [1, 2, 2, 3, *scene.pages[2:]]
    assert cli("export", "snapshots", "--format", "csv").rows["status"].tolist() == ["complete"]

    assert_down_stops_everything(again, home, cli)


@pytest.mark.parametrize(("taken", "free"), [("--port", "--prefect-port"), ("--prefect-port", "--port")])
def test_a_taken_port_is_refused_before_anything_starts(home, cli, taken, free):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        said = cli("up", taken, port, free, 0, fails=True).err
    assert said == f"Port {port} is taken: stop what uses it, or give another with {taken}.\n"
    assert not Cluster(home).data.exists()


def test_a_time_that_is_none_is_refused(cli):
    assert "like 05:00" in cli("up", "--at", "25:00", fails=True).err


def test_prefect_answers_no_other_site_s_page_and_fetches_nothing(prefect_api):
    def status(path, **headers):
        return httpx.get(prefect_api + path, headers=headers, timeout=PATIENCE_SECONDS).status_code

    assert status("/health") == status("/health", origin=prefect_api.removesuffix("/api")) == 200
    assert status("/health", origin="https://cars.example") == status("/health", host="cars.example") == 403
    assert "would fetch" in httpx.get(f"{prefect_api}/collections/views/none").text


def a_day_apart():
    """Two time zones, the second 24 hours ahead of the first, in which the date is not about to turn."""
    return (
        ("Etc/GMT+10", "Etc/GMT-14") if datetime.now(UTC).hour in (11, 12) else ("Etc/GMT+12", "Etc/GMT-12")
    )


@pytest.mark.slow
def test_a_phone_follows_a_site_and_gets_the_next_days_crawl_and_a_notice(up, new_page, monkeypatch):
    cars, (today, tomorrow) = [dict(car) for car in FOCUSES], a_day_apart()

    def search(_):
        return results(cars).replace("<main>", "<main><p>48 results</p>")

    def start(zone):
        monkeypatch.setenv("TZ", zone)
        # The default hour might be this very one.
        running = up("--at", far_from_now(ZoneInfo(zone)), "--port", "0", "--prefect-port", "0")
        phone = new_page(running.web, base_url=running.web, viewport={"width": 360, "height": 740})
        phone.set_default_timeout(120_000)
        return running, phone

    with serve({"/cars": search}) as site, open_inbox() as inbox:
        hosts = f"{site.url('/').split('/')[2]}, 127.0.0.1:{inbox.server_port}"
        monkeypatch.setenv("FORECOURT_WEB_PRIVATE_HOSTS", hosts)
        running, phone = start(today)
        phone.goto("/")
        phone.locator("input[name=url]").fill(site.url("/cars"))
        phone.locator("input[name=url]").press("Enter")
        phone.get_by_role("button", name="Follow this search").click()
        phone.get_by_text("48 cars have a verdict").wait_for()
        phone.locator(".busy").wait_for(state="detached")
        phone.locator(".deals a").first.click()
        watched = phone.get_by_role("link", name="Open the advert").get_attribute("href")
        phone.get_by_role("button", name="Watch this car").click()

        phone.get_by_role("link", name="Manage").click()
        phone.get_by_role("link", name="Schedule", exact=True).click()
        phone.get_by_label("An address for notices").fill(inbox.url)
        phone.get_by_role("button", name="Add the address").click()
        phone.get_by_role("button", name="Send a test notice").click()
        phone.get_by_text("took the test notice").wait_for()
        assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert running.runs("retrain")
        phone.close()
        running.process.terminate()
        running.process.wait()

        [cut] = (car for car in cars if watched.endswith(str(car["id"])))
        cut["price"] -= 500
        running, phone = start(tomorrow)
        phone.goto("/schedule")
        soon = f"{datetime.now(ZoneInfo(tomorrow)) + timedelta(seconds=80):%H:%M}"
        phone.get_by_label("Read them each day at").fill(soon)
        phone.get_by_role("button", name="Set the hour").click()
        phone.get_by_text(f"searches are read every day at {soon}").wait_for()
        digest = wait_for(lambda: inbox.notices[1:])[0]
        assert watched in digest["message"]
        assert f"€{cut['price']:,.0f} (was €{cut['price'] + 500:,.0f})" in digest["message"]
        assert len([asked for asked in site.requests if asked.path == "/cars"]) == 3
