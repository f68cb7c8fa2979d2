"""Until a person has decided a blind case, no route or command tells what the system read in it."""

import pytest
from fastapi.routing import iter_route_contexts

from awbflow.decisions import results_file
from awbflow.domain.decisions import Filing
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Policy
from awbflow.domain.retention import Extent, Subject
from awbflow.retention import previews
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice
from tests.support import commands
from tests.support.api import client
from tests.support.basics import publish, receive, result
from tests.support.console import YYZ, visitor
from tests.support.dashboard import change, decide, held
from tests.support.station import Station

ANSWER = awb(7)


def tells(text):
    return ANSWER in text.replace(" ", "")


@pytest.mark.parametrize("rule", ["automation.mode=shadow", "automation.blind_check_share=1"])
def test_nothing_about_the_file_names_the_number_until_it_is_decided(small_app, embedded, tmp_path, rule):
    station = Station(embedded, tmp_path / "out" / "yyz")
    publish(embedded, rule)
    with station.live():
        station.take("blind.pdf", invoice(ANSWER))
    with station.lane([Service.MATCH]):
        replay = station.replay("what-if", policy=Policy())
    case, api, boss = station.ids["blind.pdf"], client(embedded), visitor(small_app, "administrator")
    ids = {"site": "yyz", "submission_id": case, "replay_id": replay, "page": 1}
    lines = f"explain {case}", f"explain {case} --json", f"lineage {case} --json", "results"

    def telling():
        said = {line: commands.command(embedded, f"{line} --site yyz") for line in lines}
        said["replay items"] = commands.command(embedded, f"replay items {replay} --json")
        for asker in api, boss:
            for route in iter_route_contexts(asker.app.routes):
                if "GET" in (route.methods or ()) and ids.keys() >= set(getattr(route, "param_convertors", ())):
                    said[route.path] = asker.get(route.path.format(**ids)).text
        del said["/console/sites/{site}/shipments"]  # which is the list
        results_file.write(embedded)
        said["results.jsonl"] = (embedded.home / "results.jsonl").read_text()
        said["export"] = boss.post(f"{YYZ}/audit/export", data={"format": "jsonl"}).text
        return {place for place, text in said.items() if tells(text)}

    assert telling() == set()
    station.by_hand("blind.pdf", awb(8))
    pages = "/v1/submissions/{submission_id}/lineage", "/console/sites/{site}/controls/replays/{replay_id}"
    assert telling() >= {*lines[:2], "replay items", *pages}


@pytest.mark.parametrize("reason", [Reason.BLIND_CHECK, Reason.TOO_UNCERTAIN])
def test_nothing_about_the_number_leads_to_the_file(ports, command, reason):
    case, twin = held(ports, reason, ANSWER), receive(ports)
    decide(ports, twin, Status.MATCHED, filings=(Filing(ANSWER, (1,)),))
    change(ports, case, sha256=result(ports, twin).sha256)
    said = [
        client(ports).get("/v1/submissions", params={"awb": ANSWER}).text,
        command("results", "--awb", ANSWER),
        command("erase", "--shipment", ANSWER, "--json"),
        command("lineage", twin, "--json"),
    ]
    told = [case in text for text in said] + [twin in command("lineage", case, "--json")]
    command("holds", "place", "--shipment", ANSWER, "--why", "Matter 12")
    with ports.database.reading() as db:
        preview = previews.of(db, Subject("yyz", Extent.SUBMISSION, case))
    assert "A legal hold" in preview.obstacle
    assert [*told, tells(repr(preview))] == [reason is Reason.TOO_UNCERTAIN] * 6


def test_a_filing_that_a_replay_took_back_is_not_shown_beside_its_case(small_app, embedded):
    case, boss = receive(embedded), visitor(small_app, "administrator")
    decide(embedded, case, Status.MATCHED, filings=(Filing(ANSWER, (1,)),))
    decide(embedded, case, Status.NEEDS_REVIEW, Reason.SHADOW_MODE)
    pages = [boss.get(f"{YYZ}/audit", params={"subject": case}), boss.get(f"{YYZ}/submissions/{case}")]
    pages.append(client(embedded).get(f"/v1/submissions/{case}/lineage"))
    assert [(page.status_code, tells(page.text)) for page in pages] == [(200, False)] * 3
