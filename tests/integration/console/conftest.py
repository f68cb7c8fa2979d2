from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from awbflow.infra.settings import Settings
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from awbflow_console.app import create_app
from devstack import chromium
from tests.support.basics import working
from tests.support.browser import Windows, served
from tests.support.console_routes import things

__all__ = ["things"]

expect.set_options(timeout=90_000)


def _app(ports):
    app = create_app(ports, Settings())
    with closing(app.state.context.sandboxes), closing(app.state.context.comparers):
        yield app


@pytest.fixture
def app(ports):
    """On each database."""
    yield from _app(ports)


@pytest.fixture
def small_app(embedded):
    yield from _app(embedded)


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
    with working(embedded, *(stage for one in services for stage in wiring.stages(one, Settings(), 1))) as crew:
        yield crew
