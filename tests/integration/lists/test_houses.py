"""A forwarder's list from end to end: its formats, its links, and typing its numbers."""

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import null, update

from awbflow.db import tables
from awbflow.db.migrations import runner
from awbflow.decisions import results
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.policy import Policy, Rules
from awbflow.lists import houses, list_formats, store as lists
from awbflow.lists.houses import Consolidation
from awbflow.lists.parse import manual_entry
from awbflow.operations import review
from awbflow.retention import awb_input
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from tests.support.api import assert_problem, client
from tests.support.basics import publish
from tests.support.lists import A, Watched, do, live
from tests.support.stages import call, decided, latest

URL = "/v1/list"
M, N = "17648219371", "17655302111"
H1, H2, H3 = "SZX2701001", "SZX2701002", "NHV00482913"


def put(ports, *rows):
    answer = client(ports).put(URL, content="\n".join(["MAWB,HAWB", *rows, ""]), params={"confirm": True})
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_links_follow_the_list_and_outlast_it(ports):
    assert put(ports, f"{M},{H1}", f"{M},{H2}")["formats"] == ["iata", "SZX#######"]
    filed = decided(ports, H1)
    assert put(ports, f"{M},{H1}", f"{N},{H2}")["changed"] == 1
    assert do(ports, houses.consolidation, M) == Consolidation(houses=(H1,))
    assert do(ports, houses.find, [H2], 1, 1) == {(H2, M)}
    assert do(ports, houses.find, [H2], 1, 2) == {(H2, N)}

    assert put(ports, f"{N},{H3}")["formats"] == ["iata", "NHV########"]
    assert do(ports, list_formats.in_force, 3) == ("iata", "NHV########", "SZX#######")  # for those in their grace
    assert do(ports, list_formats.in_force, 1) == ("iata", "SZX#######")
    api = client(ports)
    assert api.get(f"{URL}/numbers/szx-2701001").json()["masters"] == [M]
    assert api.get(f"{URL}/numbers/176-SZX-48219371").json()["houses"] == [H1]
    (found,) = api.get("/v1/submissions", params={"awb": "szx 2701001"}).json()["items"]
    assert (found["id"], found["filings"][0]["masters"]) == (filed, [M])


def test_a_waiting_case_is_read_again_for_a_new_lists_formats(ports):
    waiting = decided(ports, H1)
    put(ports, f"{M},{H1}")
    assert recheck_cases(ports)
    call(ports, decide, latest(ports, "candidates", waiting))
    call(ports, extract, latest(ports, "ocr-done", waiting))
    call(ports, decide, latest(ports, "candidates", waiting))
    assert do(ports, results.one, waiting).awb == H1


def test_json_gives_houses_and_a_slip_gives_no_format(ports):
    api = client(ports)
    assert api.put(URL, json={"numbers": [A]}).json()["formats"] == ["fedex"]
    assert_problem(api.post(URL, json={"numbers": [M]}), 422)  # it could be a FedEx number that lacks a digit
    assert_problem(api.post(URL, json={"numbers": [H1]}), 422)
    house = {"awb": "0048-2913", "master": "176-48219371", "priority": True, "cells": {"Invoice": "KP-20417"}}
    assert api.post(URL, json={"numbers": [house]}).json()["formats"] == ["fedex", "iata", "########"]
    master = api.get(f"{URL}/numbers/{M}").json()
    assert (master["houses"], master["priority"]) == (["00482913"], True)
    assert api.post(URL, json={"numbers": ["szx-2701001"]}).json()["formats"][-1] == "SZX#######"


def test_a_house_can_be_typed_in_any_way(ports):
    put(ports, f"{M},{H1}", f"{M},4711")
    site = do(ports, sites.get)
    for typed in "szx-2701001", " SZX 270 1001", "HAWB: SZX/2701001":
        assert manual_entry.number(typed, site) == do(ports, awb_input.subject, typed).name == H1
    assert (manual_entry.number("new-77", site), do(ports, awb_input.subject, "47 11").name) == ("NEW77", "4711")
    for typed in "1764821937", "../..", "=1+1", "com1", "Ä1234":
        with pytest.raises(Refused, match="11-digit number or house number like"):
            manual_entry.number(typed, site)


def test_a_person_files_a_houses_page_with_no_warning_of_its_master(ports):
    put(ports, f"{M},{H1}", f"{M},{H2}")
    publish(ports, "automation.mode=suggest")
    case = decided(ports, f"{H1}    MAWB {M}")

    def doubts(awb):
        with ports.database.reading() as db:
            ruling = ManualDecision(1, (Filing(awb, (1,)),))
            return review.doubts(db, sites.get(db, "yyz"), submissions.get(db, "yyz", case), ruling)

    assert doubts(H1) == []
    assert doubts(M) == [f"Page 1 shows {H1}, but would not be filed under it."]
    assert doubts("NEW77")[0] == "NEW77 has none of this site's formats."
    assert_problem(client(ports).get("/v1/submissions", params={"awb": "1001"}), 422)


def test_a_policy_that_names_formats_keeps_to_them_until_it_names_none(ports):
    do(ports, sites.publish, Policy(Rules(formats=("iata",))), now(), "ann")
    change = put(ports, f"{M},{H1}")
    assert (live(ports), change["formats"]) == ({M}, ["iata"])
    assert "policy set numbers.formats=" in change["warnings"][0]
    do(ports, sites.publish, Policy(), now(), "ann")
    assert [one.name for one in do(ports, sites.get).formats] == ["iata"]
    assert put(ports, f"{M},{H1}")["added"] == 1


@pytest.mark.parametrize("was_chosen", [False, True])
def test_an_upgraded_site_follows_its_list_unless_someone_had_set_its_formats(ports, was_chosen):
    client(ports).put(URL, json={"numbers": [A]})
    (script,) = (one for one in runner.scripts() if hasattr(one.module, "_drop_unchosen_formats"))
    with ports.database.transaction() as db:  # as release 0.1.0 left it
        db.execute(update(tables.policies).values(policy={"numbers": {"formats": ["fedex"]}}))
        db.execute(update(tables.list_versions).values(formats=null()))
        for formats in [("iata",)] * was_chosen + [("fedex",)]:
            sites.publish(db, "yyz", Policy(Rules(formats=formats)), now(), "ann")
        with Operations.context(MigrationContext.configure(db)):
            script.module._drop_unchosen_formats()
    assert [one.name for one in do(ports, sites.get).formats] == ["fedex"]
    answer = client(ports).put(URL, content=f"MAWB,HAWB\n{M},{H1}\n", params={"confirm": True})
    assert ("policy set numbers.formats=" in answer.text, live(ports)) == (was_chosen, {A} if was_chosen else {M, H1})
    if not was_chosen:
        assert do(ports, sites.get).found_formats == ("fedex", "iata", "SZX#######")  # A is in its grace


def test_a_watched_file_that_stops_in_a_house_number_adds_no_half_of_it(ports, tmp_path):
    watched, rows = Watched(ports, tmp_path / "awbs.csv"), f"MAWB,HAWB\n{M},{H1}\n{M},{H2}\n{M},{H3}\n"
    watched.path.write_text(rows)
    assert watched.look(2) == {M, H1, H2, H3}
    watched.path.write_text(rows[:-4])
    assert watched.look(2) == {M, H1, H2, H3}
    assert do(ports, lists.latest).formats == ("iata", "NHV########", "SZX#######")
