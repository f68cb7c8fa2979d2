from dataclasses import replace

import pytest
import structlog
from structlog.testing import LogCapture

from awbflow.infra.settings import Settings
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from devstack.paperless import Paperless
from tests.support.paperless import QUICK, Forwarder


@pytest.fixture(scope="module")
def readers():
    """Their sandboxes outlive a test, since starting them would be most of its time."""
    services = Service.RENDER, Service.OCR, Service.MATCH, Service.DEDUP
    stages = [stage for service in services for stage in wiring.stages(service, Settings(**QUICK), 1)]
    yield [replace(stage, close=lambda: None) for stage in stages]
    for stage in stages:
        stage.close()


@pytest.fixture
def logs(monkeypatch):
    before, captured = structlog.get_config(), LogCapture()
    monkeypatch.setattr("awbflow.infra.telemetry.logs.configure", lambda *_, **__: None)  # as each command would
    structlog.configure(processors=[captured], wrapper_class=structlog.make_filtering_bound_logger("info"))
    yield captured.entries
    structlog.configure(**before)


@pytest.fixture
def paperless(request):
    with Paperless(**getattr(request, "param", {})).serving() as serving:
        yield serving


@pytest.fixture
def unlinked(embedded, readers, paperless, logs):
    return Forwarder(embedded, readers, paperless, ("--out", str(embedded.home)))


@pytest.fixture
def forwarder(unlinked):
    unlinked.link()
    return unlinked


@pytest.fixture
def ports_of(request):
    """The ports of a form, and the options that make a command use them."""

    def chosen(form):
        ports = request.getfixturevalue(form)
        return ports, ("--out", str(ports.home)) if form == "embedded" else ()

    return chosen
