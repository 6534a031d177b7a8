"""The site on a free port, with a client for it."""

import threading
import time
from contextlib import contextmanager

import httpx
import uvicorn

from forecourt_app.service.ports import address_of, listen
from forecourt_app.web.site import create_site


@contextmanager
def served():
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


def settled(web, path):
    while "data-running" in (page := web.get(path).text):
        time.sleep(0.2)
    return page
