from threading import Event

import pytest
from msgspec.structs import replace

from awbflow.domain.shipment_list import AwbList, Layout
from awbflow.lists import list_import, list_watches
from awbflow.sites import store as sites
from devstack.samples import awb
from tests.support.api import assert_problem, client, half_sent, served, status_of
from tests.support.basics import eventually

URL = "/v1/list"
A, B, C, D = map(awb, range(1, 5))


def test_replace_add_and_confirm(ports):
    api = client(ports)
    assert api.get(URL).json()["version"] == 0
    first = api.put(URL, files={"file": ("live.csv", f"AWB,Cut-off\n{A},01/02/2031\n{B},\n")}).json()
    assert (first["version"], first["numbers"]) == (1, 2)
    assert "give the parameter date_order" in first["warnings"][0]
    urgent = {"awb": C, "priority": True, "cut_off": "2031-01-02T10:00+01:00"}
    assert api.post(URL, json={"numbers": [int(A), urgent]}).json()["added"] == 1
    entry = api.get(f"{URL}/numbers/{C}").json()
    assert (entry["added_in"], entry["priority"], entry["cut_off"]) == (2, True, "2031-01-02T09:00:00Z")

    assert_problem(refused := api.put(URL, content=D), 409)
    state = api.get(URL).json()
    assert (state["numbers"], state["last_refusal"]["confirm_id"]) == (3, refused.json()["detail"][-12:])
    assert_problem(api.post(f"{URL}/confirm", params={"confirm_id": "other\0"}), 409)
    assert api.post(refused.json()["detail"].split()[-1]).json()["removed"] == 3
    assert api.put(URL, json={"numbers": [A]}, params={"confirm": True}).json()["version"] == 4
    assert [one["source"]["file"] for one in api.get(f"{URL}/versions").json()["items"]] == [
        None,
        "upload",
        None,
        "live.csv",
    ]

    theirs = client(ports, "lej")
    assert (theirs.get(URL).json()["last_refusal"], theirs.get(f"{URL}/versions").json()["items"]) == (None, [])
    assert_problem(theirs.get(f"{URL}/numbers/{A}"), 404)


def test_json_and_a_file_give_the_same_references(ports):
    api, cells = client(ports), {"Shipper": "Kestrel Pumps GmbH", "Invoice": 20417}
    assert api.put(URL, json={"numbers": [{"awb": A, "cells": cells}, B]}).json()["version"] == 1
    assert api.put(URL, content=f"AWB,Shipper,Invoice\n{A},Kestrel Pumps GmbH,20417\n{B}\n").json()["version"] == 1
    assert api.post(URL, json={"numbers": [{"awb": B, "cells": {"Order\0": "PO-77881"}}]}).json()["changed"] == 1
    for headers in [""], ["Order", "Order "], range(21):
        assert_problem(api.post(URL, json={"numbers": [{"awb": C, "cells": dict.fromkeys(headers, "")}]}), 422)


def test_reload(embedded, tmp_path):
    api = client(embedded)
    assert_problem(api.post(f"{URL}/reload"), 409)
    with embedded.database.transaction() as db:
        list_watches.start(db, "yyz", str(tmp_path / "live.csv"), Layout())
    assert_problem(api.post(f"{URL}/reload"), 422)
    (tmp_path / "live.csv").write_text(A)
    assert api.post(f"{URL}/reload").json()["added"] == 1
    state = api.get(URL)
    assert state.json()["watched"] == {"path": "live.csv", "trouble": None}
    assert str(tmp_path) not in state.text


def test_bad_input_is_a_problem_and_changes_nothing(ports):
    api, as_json = client(ports), {"content-type": "application/json"}
    shipments = [[], ["7.94628E+11"], [1.5], [None], [10**30], ["a\0"], [{"awb": A, "\0": 1}]]
    shipments += [[{"awb": A, "cut_off": cut_off}] for cut_off in ("soon", "01/02/2031", "9999-12-31", "0001-01-01")]
    bodies = b"", b"[" * 100_000, b'{"numbers": ["\xff"]}', b'{"numbers": ["\\ud800"]}', b'{"numbers": [' + b"9" * 9000
    for sent in (
        *({"json": {"numbers": numbers}} for numbers in shipments),
        *({"content": body, "headers": as_json} for body in bodies),
        {"content": b""},
        {"files": {"file": ("a\0.xlsx", b"PK\3\4")}},
        {"content": f"A\0B,C\n{A},{B}", "params": {"column": "x\0\n"}},
        {"content": A, "params": {"date_order": "ydm"}},
    ):
        assert_problem(api.put(URL, **sent), 422)
    assert_problem(api.post(URL, json={"numbers": [A, "123"]}), 422)
    assert_problem(api.get(f"{URL}/numbers/%00"), 422)
    assert_problem(api.put(URL, content=b"x", headers={"content-length": str(2**30)}), 413)
    assert api.get(URL).json()["version"] == 0


@pytest.mark.parametrize("change", [{"enabled": False}, {"channels": {}}])
def test_every_route_needs_a_key_and_every_change_a_site_that_takes_http(embedded, change):
    api = client(embedded)
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), **change))
    paths = {path: ways for path, ways in api.get("/openapi.json").json()["paths"].items() if path.startswith(URL)}
    assert len(paths) == 5
    for path, methods in paths.items():
        for method in methods:
            assert_problem(api.request(method, path, headers={"Authorization": "Bearer awb_made_up"}), 401)
            if method != "get":
                assert_problem(api.request(method, path), 403)


def test_one_sites_queue_of_lists_holds_up_no_other_sites_requests(embedded, monkeypatch):
    def read(*_):
        reads.append(None)
        go_on.wait(90)
        return AwbList({A})

    reads, go_on, theirs = [], Event(), client(embedded, "lej").headers
    monkeypatch.setattr(list_import, "read", read)
    with served(embedded) as api:
        waiting = [half_sent(api, "PUT", URL, {}, 1, b"x") for _ in range(45)]  # the server has 40 threads
        try:
            eventually(lambda: reads)
            assert api.post(URL, json={"numbers": [B]}, headers=theirs).json()["added"] == 1
            assert len(reads) == 1
        finally:
            go_on.set()
        for connection in waiting:
            with connection:
                assert status_of(connection) == 200


def test_a_key_without_the_scope_uses_up_no_allowance(embedded):
    reader, manager = (client(embedded, scopes=[scope], requests_per_minute=1) for scope in ("read", "manage"))
    assert [api.post(URL, json={"numbers": [A]}).status_code for api in (reader, manager)] == [403, 200]
