"""The console in real Chromium, over loopback."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from awbflow.infra.settings import Settings
from awbflow.web import server
from awbflow.worker import publisher
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack import chromium
from tests.support.basics import working
from tests.support.console import signed_in

LAPTOP = {"width": 1366, "height": 768}

expect.set_options(timeout=90_000)


@contextmanager
def served(app):
    stop = Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = thread.submit(server.serve, app, listener, stop)
        try:
            yield origin
        finally:
            stop.set()
            serving.result()


class Windows:
    """Each is a browser of its own. Faults are script errors, breaches of the CSP, and requests to elsewhere."""

    def __init__(self, browser, ports, origin):
        self.browser, self.ports, self.origin = browser, ports, origin
        self.faults, self._contexts = [], []

    def open(self, role=None, name=None, site="yyz"):
        """Signed in if a role is given."""
        context = self.browser.new_context(base_url=self.origin, viewport=LAPTOP)
        context.set_default_timeout(90_000)  # it only ends a hang
        self._contexts.append(context)
        if role:
            token, _ = signed_in(self.ports, name or role, role, site)
            cookie = f"awbflow{self.origin.rpartition(':')[2]}-session"
            context.add_cookies([{"name": cookie, "value": token, "url": f"{self.origin}/console/"}])
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("request", lambda one: one.url.startswith("http://127.0.0.1:") or self.faults.append(one.url))
        return page

    def close(self):
        for context in self._contexts:
            context.close()


def assert_accessible(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = {
        one["id"]: [node["html"] for node in one["nodes"]] for one in found if one["impact"] in ("serious", "critical")
    }
    assert not serious, page.url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium.on_path(), args=chromium.FLAGS)


@pytest.fixture
def windows(browser, embedded, small_app):
    with served(small_app) as origin, closing(Windows(browser, embedded, origin)) as made:
        yield made
    assert made.faults == []


@pytest.fixture
def pipeline(embedded):
    """Every stage but ingress's, at work on the embedded ports."""
    services = [one for one in Service if one is not Service.INGRESS]
    with working(
        embedded, *(stage for one in services for stage in wiring.stages(one, Settings(), 1)), publisher.stage()
    ) as crew:
        yield crew
