"""Clients of the API, in this process or over loopback."""

import socket
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx
from fastapi.testclient import TestClient

from awbflow.domain.scopes import Scope
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Health
from awbflow.operations.intake import Intake
from awbflow.sites import api_keys
from awbflow.web import server
from awbflow_ingress.api.app import create_app

URL, UPLOADS = "/v1/submissions", "/v1/uploads"
FILE = {"file": ("scan 7.pdf", b"%PDF bytes")}
TUS = {"Tus-Resumable": "1.0.0"}
BYTES = {"Content-Type": "application/offset+octet-stream"}


def client(ports, site="yyz", scopes=Scope, **settings):
    """Each has a replica of its own."""
    with ports.database.transaction() as db:
        key = api_keys.create(db, site, "test", scopes)
    chosen = Settings(**{"max_file_mb": 1} | settings)
    app = create_app(Intake(ports, chosen.limits), Health([], {"object store": ports.objects.check}), chosen)
    return TestClient(app, headers={"Authorization": f"Bearer {key}", **TUS})


@contextmanager
def served(ports, **settings):
    inside, stop = client(ports, **settings), Event()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = thread.submit(server.serve, inside.app, listener, stop)
        try:
            with httpx.Client(base_url=address, headers=inside.headers, timeout=90, trust_env=False) as api:
                yield api
        finally:
            stop.set()
            serving.result()


def half_sent(api, method, path, headers, length, start):
    """An open connection whose request has only the start of its body."""
    fields = {"Host": "test", "Authorization": api.headers["authorization"], "Content-Length": length} | TUS | headers
    head = f"{method} {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    connection = socket.create_connection((api.base_url.host, api.base_url.port), timeout=90)
    connection.sendall(head.encode() + b"\r\n" + start)
    return connection


def status_of(connection):
    return int(connection.recv(4096).split()[1])


def assert_problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    assert response.json()["detail"]


def begin(api, length, headers=None, **metadata):
    told = ",".join(f"{key} {b64encode(value.encode()).decode()}" for key, value in metadata.items())
    answer = api.post(UPLOADS, headers={"Upload-Length": str(length), "Upload-Metadata": told} | (headers or {}))
    assert answer.status_code == 201
    return answer.headers["location"]


def patch(api, upload, offset, content, headers=None):
    return api.patch(upload, content=content, headers=BYTES | {"Upload-Offset": str(offset)} | (headers or {}))


def offset_of(api, upload):
    return int(api.head(upload).headers["upload-offset"])
