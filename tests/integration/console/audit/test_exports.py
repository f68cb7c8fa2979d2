"""By command and from the page."""

import hashlib
import json
import re
from datetime import UTC, datetime

import pytest

from awbflow.audit import entries, store as audit
from awbflow.domain.errors import Refused
from awbflow_console.audit import routes
from tests.support.basics import receive
from tests.support.commands import command, execute, write
from tests.support.console import AS_SCRIPT, trail, visitor, words
from tests.support.controls import AUDIT
from tests.support.product import lines


def at(monkeypatch, ports, *times):
    with monkeypatch.context() as patch:
        for time in times:
            patch.setattr(audit, "now", lambda time=time: datetime.fromisoformat(time).replace(tzinfo=UTC))
            write(ports, subject=time)


def test_lines_cover_the_sites_own_days_and_each_can_be_checked_alone(ports, app, monkeypatch):
    monkeypatch.setattr(entries, "AT_A_TIME", 2)
    command(ports, "sites set yyz --zone America/Toronto")
    inside = "2026-03-01 05:00", "2026-03-02 12:00", "2026-03-02 12:00", "2026-03-03 04:59:59"
    at(monkeypatch, ports, "2026-03-03 05:00", *reversed(inside), "2026-03-01 04:59:59")
    write(ports, subject=(file := receive(ports, name="Zoë.pdf")), why="Ms Roy rang", share=0.25)
    write(ports, site="lej", subject=file)

    days = command(ports, "audit export --site yyz --from 2026-03-01 --to 2026-03-02 --by Ana")
    assert tuple(one["subject"] for one in lines(days)) == inside
    form = {"format": "jsonl", "since": "2026-03-01", "until": "2026-03-02"}
    assert visitor(app, "supervisor", "bo").post(f"{AUDIT}/export", data=form).text == days
    assert [one.actor for one in trail(ports, "audit.exported")] == ["command (Ana)", "user bo"]

    every, previous = lines(command(ports, "audit export --site yyz")), "0" * 64
    assert {"file": "Zoë.pdf", "why": "Ms Roy rang"} in [one.pop("joined") for one in every]
    assert len(every) == len([one for one in trail(ports) if one.site == "yyz"]) - 1  # all but its own entry
    for line in sorted(every, key=lambda one: one["position"]):  # as the manual says
        assert line["previous"] == previous
        previous = line.pop("hash")
        assert hashlib.sha256(json.dumps(line, sort_keys=True, separators=(",", ":")).encode()).hexdigest() == previous
    assert [one["joined"] for one in lines(command(ports, "audit export --site lej"))] == [{}], "the file is yyz's"


def test_a_wrong_export_is_refused(embedded, tmp_path):
    for options, said in {
        f"{tmp_path}/a.csv --site yyz": "ends in .jsonl or .xlsx",
        f"{tmp_path}/no/a.jsonl --site yyz": "Cannot write",
        f"{tmp_path}/a.xlsx --site *": "as JSON Lines",
        "--site yyz --from 2026-03-02 --to 2026-03-01": "ends before it begins",
        "--site yyz --to soon": "is not a time",
        "--site nowhere": "There is no site",
    }.items():
        with pytest.raises(Refused, match=said):
            command(embedded, f"audit export {options}")
    assert not trail(embedded, "audit")


def test_the_page_filters_and_turns(ports, app, monkeypatch):
    monkeypatch.setattr(routes, "_PAGE_SIZE", 2)
    supervisor = visitor(app, "supervisor")

    def shown(address=AUDIT, **query):
        answer = supervisor.get(address, params=query or None)
        older = re.search(r'href="([^"]*)">Older', answer.text)
        found = re.findall(r"mark-(\w)", words(answer))
        return "".join(found) + (shown(older[1].replace("&amp;", "&")) if older else "")

    assert "Nothing has been recorded" in words(supervisor.get(AUDIT))
    write(ports, actor="system", action="list.changed", tag="mark-a")
    write(ports, actor="key 12ab", action="submission.received", tag="mark-b")
    write(ports, subject="other", tag="mark-c", why="to be erased")
    write(ports, 2, tag="mark-d")
    write(ports, site="lej", action="only.theirs", tag="mark-x")
    write(ports, site="*", action="sign_in.began", tag="mark-y")
    assert shown() == shown(since="", until="", action="", actor="", subject="") == "ddcba"
    assert (shown(view="people"), shown(actor=" Ana "), shown(actor="12ab"), shown(actor="system")) == (
        "ddc",
        "ddc",
        "b",
        "a",
    )
    assert (shown(action="list.changed"), shown(subject="other"), shown(until="2020-01-01")) == ("a", "c", "")
    assert shown(subject="\0' OR 1=1") == ""
    said = words(supervisor.get(AUDIT))
    assert "Anything Case parked List changed Submission received Who" in said
    assert "Sealed 0 entries Waiting 5 entries Checked Never" in said
    head = command(ports, "audit verify --site yyz").split()[-1]
    execute(ports, "DELETE FROM audit_reasons")
    said = words(supervisor.get(AUDIT, params={"subject": "other"}))
    assert all(one in said for one in (head, "Intact", "Its reason has been erased"))
    for query in {"since": "0001-01-01"}, {"before": 10**30}, {"since": "2026-03-02", "until": "2026-03-01"}:
        assert supervisor.get(AUDIT, params=query).status_code == 422


def test_sign_ins_are_for_administrators_of_every_site(embedded, small_app):
    write(embedded, site="*", action="sign_in.began", subject="somebody")
    asked = {"view": "deployment", "format": "jsonl"}
    for role, site, status in ("administrator", "yyz", 403), ("supervisor", "*", 403), ("administrator", "*", 200):
        person = visitor(small_app, role, site=site)
        for answer in person.get(AUDIT, params=asked), person.post(f"{AUDIT}/export", data=asked, headers=AS_SCRIPT):
            assert (answer.status_code, "somebody" in answer.text) == (status, status == 200)
    assert [one.site for one in trail(embedded, "audit")] == ["*"]
    reviewer = visitor(small_app, "reviewer")
    assert {reviewer.get(AUDIT).status_code, reviewer.post(f"{AUDIT}/export", data=asked).status_code} == {403}
