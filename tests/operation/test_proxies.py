import os

import httpx
import pytest

from forecourt.system.network import tidy_proxy_variables
from tests.loopback import serve


@pytest.mark.parametrize(
    "variables",
    [
        {"ALL_PROXY": "socks5://{}"},
        {"all_proxy": "socks://{}"},
        {"http_proxy": "http://{}", "NO_PROXY": "localhost,[::1],fd00::/8"},
    ],
)
def test_a_desktop_s_proxy_settings_leave_this_machine_in_reach(variables, monkeypatch):
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with serve() as proxy, serve({"/": "direct"}) as site:
        address = proxy.url("").removeprefix("http://")
        monkeypatch.setattr(
            os, "environ", kept | {name: text.format(address) for name, text in variables.items()}
        )
        tidy_proxy_variables()
        assert httpx.get(site.url()).text == "direct"
