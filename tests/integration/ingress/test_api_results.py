"""Search and lineage."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.ids import new_id
from awbflow.domain.outcomes import Reason
from awbflow.infra.messages.events import Batched
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.decide.stage import decide
from awbflow_outbox.delivery.plan import plan
from tests.support.api import URL, assert_problem, client
from tests.support.basics import receive, rows
from tests.support.stages import ONE, TWO, call, decided, flush, latest, queued, screen, set_list

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def arrived(ports, hour, **more):
    submission = Submission(new_id(), "yyz", "test", new_id(), "a.pdf", 1, None, None, NOON + timedelta(hours=hour))
    with ports.database.transaction() as db:
        submissions.add(db, replace(submission, **more))
    return submission.id


def found(api, **wanted):
    """The ids on all the pages."""
    page = api.get(URL, params={"limit": 2} | wanted).raise_for_status().json()
    ids = [item["id"] for item in page["items"]]
    return ids + (found(api, **wanted | {"cursor": page["next_cursor"]}) if page["next_cursor"] else [])


def test_a_search_pages_through_what_fits_newest_first(ports):
    api = client(ports)
    set_list(ports, ONE, TWO)
    late, early = arrived(ports, 2), arrived(ports, 0)
    members = [arrived(ports, 0, parent_id=early, root_id=early) for _ in range(3)][::-1]
    one, two, withdrawn = decided(ports, ONE), decided(ports, TWO), decided(ports, ONE, content=b"x")
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", withdrawn, Reason.PRINT_FAILED)

    assert found(api) == [withdrawn, two, one, late, *members, early]
    assert found(api, awb=f"{ONE[:4]} {ONE[4:8]}-{ONE[8:]}") == [one]
    assert found(api, status="matched") == [two, one]
    assert found(api, status="pending", **{"from": "2026-03-01T14:00:00Z"}) == [late]
    assert found(api, to="2026-03-01T16:00:00 02:00") == [*members, early]
    assert found(api, parent=early) == members
    assert [member["id"] for member in api.get(f"{URL}/{early}/lineage").json()["members"]] == members[::-1]
    assert api.get(f"{URL}/{members[0]}/lineage").json().items() >= {"parent": early, "root": early}.items()

    cursor = api.get(URL, params={"limit": 2}).json()["next_cursor"]
    receive(ports)
    assert found(api, cursor=cursor) == [one, late, *members, early]


def test_a_search_by_number_finds_the_sites_files_that_wait_in_review_with_it(ports):
    waiting, _, _ = decided(ports, ONE), decided(ports, TWO), decided(ports, ONE, site="lej")
    set_list(ports, ONE)
    filed, api = decided(ports, ONE, content=b"other"), client(ports)
    assert (found(api, awb=ONE), found(api, awb=ONE, status="needs_review")) == ([filed, waiting], [waiting])


def test_a_search_that_cannot_be_meant_names_its_fault(embedded):
    api = client(embedded)
    times = [("from", time) for time in ("2026-03-01", "20260301", "0001-01-01T00:00:00+14:00", "\0")]
    for name, value in [*times, ("awb", "7946"), ("limit", 10**30), ("cursor", "a")]:
        assert_problem(answer := api.get(URL, params={name: value}), 422)
        assert answer.json()["detail"].startswith(f"{name}: ")


@pytest.mark.parametrize(
    ("wanted", "index"),
    [
        ({"from": "2026-03-01T00:00Z"}, "submissions_by_time"),
        ({"status": "matched"}, "submissions_by_status_and_time"),
        ({"parent": new_id()}, "submissions_by_parent"),
        ({"awb": ONE}, "(id=?)"),
        ({"awb": ONE, "status": "matched", "from": "2026-03-01T00:00Z"}, "(id=?)"),
    ],
)
def test_sqlite_searches_by_the_right_index_though_it_has_no_statistics(embedded, wanted, index):
    api, queries = client(embedded), []
    event.listen(embedded.database.engine, "before_cursor_execute", lambda *given: queries.append(given[2:4]))
    found(api, **wanted)
    ((query, values),) = [one for one in queries if "DESC" in one[0]]
    with embedded.database.reading() as db:
        steps = [step.detail for step in db.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}", values)]
    assert index in next(step for step in steps if " submissions " in step)
    scans = [step for step in steps if step.startswith("SCAN")]
    assert all("VIRTUAL TABLE" in step for step in scans), scans  # one decision's documents, in JSON


def test_lineage_leads_from_the_page_to_the_printer(ports):
    api = client(ports)
    held = decided(ports, TWO)
    set_list(ports, ONE, TWO)
    recheck_cases(ports)
    call(ports, decide, latest(ports, "candidates", held))
    original, repeat = queued(ports, ONE, pages=2), decided(ports, ONE, pages=2)
    call(ports, screen, latest(ports, "matched", repeat))
    flush(ports)
    (batch,) = rows(ports, tables.batches)
    call(ports, plan, Batched(batch_id=batch.id, name=batch.name, pdf="pdf", tiff="tiff"))
    held, first, again = (api.get(f"{URL}/{one}/lineage").json() for one in (held, original, repeat))

    steps = [(one["reason"], one["pins"]["list_version"], one["filings"]) for one in held["decisions"]]
    assert steps == [("not_listed", 0, []), (None, 1, [{"awb": TWO, "pages": [1]}])]
    assert [(one["folder"], one["state"]) for one in held["deliveries"]] == [("NEEDS_REVIEW", "dropped")]

    assert (first["channel"], first["size"], first["sha256"]) == ("test", 12, hashlib.sha256(ONE.encode()).hexdigest())
    (seen,) = first["observations"]
    assert seen.items() >= {"value": ONE, "page": 1, "reader": "text", "reader_version": "v1"}.items()
    assert first["decisions"][0]["pins"]["observations"] == [seen["set"]]
    assert [(one["name"], one["pages"]) for one in first["batches"]] == [(batch.name, [1, 2])]
    assert [(one["batch"], one["name"]) for one in first["deliveries"]] == [
        (None, f"{ONE}.pdf"),
        *((batch.name, f"{batch.name}.{suffix}") for suffix in ("tiff", "pdf")),
    ]

    assert [(one["page"], one["original_submission"]) for one in again["repeats"]] == [(1, original), (2, original)]
    assert (again["batches"], [one["folder"] for one in again["deliveries"]]) == ([], ["REJECTED"])
