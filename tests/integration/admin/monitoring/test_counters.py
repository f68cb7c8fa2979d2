"""Intake's requests are counted by whose fault they were, and a stage's series exist before its first event."""

import subprocess
import sys

import pytest
from prometheus_client import REGISTRY

from awbflow.domain.errors import Unavailable
from awbflow.domain.overload import Shedding
from awbflow.queue import load_shedding
from awbflow_ingress.api.request_metrics import Result
from tests.support.api import BYTES, FILE, UPLOADS, URL, client


def counts():
    results = {one.value: REGISTRY.get_sample_value("awbflow_intake_requests_total", {"result": one}) for one in Result}
    own = {"slo": "intake", "site": ""}
    return results | {
        one: REGISTRY.get_sample_value("awbflow_slo_events_total", own | {"result": one}) for one in ("good", "bad")
    }


def counted(request):
    before = counts()
    request()
    return [name for name, count in counts().items() for _ in range(int(count - before[name]))]


def test_only_faults_and_overload_count_against_intake(embedded, monkeypatch):
    api, hasty = client(embedded), client(embedded, "lej", requests_per_minute=1)

    def upload():
        place = api.post(UPLOADS, headers={"Upload-Length": "4"}).headers["Location"]
        api.patch(place, content=b"ab", headers=BYTES | {"Upload-Offset": "0"})
        api.post(place, content=b"cd", headers=BYTES | {"Upload-Offset": "2", "X-HTTP-Method-Override": "PATCH"})

    def failing(error):
        def put(*_):
            raise error

        monkeypatch.setattr(type(embedded.objects), "put", put)

    def crash():
        with pytest.raises(ZeroDivisionError):
            api.post(URL, files=FILE)

    assert counted(lambda: api.post(URL, files=FILE)) == ["accepted", "good"]
    assert counted(upload) == ["accepted"] * 3 + ["good"] * 3
    assert counted(lambda: [api.get(path) for path in (URL, "/metrics", "/readyz")]) == []
    assert counted(lambda: api.post(URL, files=FILE, headers={"Authorization": "Bearer no"})) == ["rejected"]
    assert counted(lambda: [hasty.post(URL, files=FILE) for _ in range(2)]) == ["accepted", "limited", "good"]
    failing(Unavailable("store"))
    assert counted(lambda: api.post(URL, files=FILE)) == ["failed", "bad"]
    failing(ZeroDivisionError())
    assert counted(crash) == ["failed", "bad"]
    with embedded.database.transaction() as db:
        load_shedding.replace(db, {"yyz": Shedding.INTAKE})
    assert counted(lambda: api.post(URL, files=FILE)) == ["overloaded", "bad"]


def test_a_new_process_shows_its_own_stages_at_zero():
    code = "from awbflow.infra.telemetry.health import *\n"
    code += "print(Health([Heartbeat('render')], []).answer('/metrics')[2].decode())"
    text = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {
        'awbflow_events_total{result="dead_letter",stage="render"} 0.0',
        'awbflow_event_seconds_count{stage="render"} 0.0',
        'awbflow_failures_total{reason="worker_died",stage="render"} 0.0',
        'awbflow_failures_total{reason="empty_file",stage="render"} 0.0',
        'awbflow_cache_lookups_total{result="hit",stage="render"} 0.0',
        'awbflow_outage_waits_total{stage="render"} 0.0',
        'awbflow_tick_failures_total{stage="render"} 0.0',
    } <= set(text.splitlines())
    assert 'stage="dedup"' not in text
