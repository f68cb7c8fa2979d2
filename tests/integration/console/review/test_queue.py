"""Which case comes when, and to whom."""

import re
from datetime import timedelta
from html import unescape

from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow_console.review import queue
from devstack.samples import awb
from tests.support.basics import publish, receive
from tests.support.console import AS_SCRIPT, trail, visitor, words
from tests.support.review_screen import at, post
from tests.support.stages import decided, set_list


def held(ports, reason=Reason.TIME_LIMIT, **how):
    case = receive(ports, **how)
    with ports.database.transaction() as db:
        decisions.quarantine(db, how.get("site", "yyz"), case, reason)
    return case


def listed(client, path="/console/review", **query):
    answer = client.get(path, params=query or None)
    assert answer.status_code == 200
    return re.findall(r"/cases/([0-9a-f-]{36})", answer.text)


def take(client, *skipped, **query):
    return client.post("/console/review/next", params=query, data={"skipped": skipped}).json().get("id")


def expire(ports, column):
    with ports.database.transaction() as db:
        db.execute(update(tables.cases).values({column: now() - timedelta(seconds=1)}))


def test_urgent_cases_come_first_and_then_the_oldest_a_page_at_a_time(app, ports, monkeypatch):
    old, foreign, empty = held(ports), held(ports, site="lej"), held(ports, Reason.EMPTY_FILE)
    urgent = held(ports, urgent=True)
    here, everywhere = visitor(app, "viewer"), visitor(app, "viewer", site="*")
    assert (listed(here), listed(everywhere)) == ([urgent, old, empty], [urgent, old, foreign, empty])
    assert (listed(everywhere, site="lej", reason="", only=""), listed(here, reason="empty_file")) == (
        [foreign],
        [empty],
    )
    assert re.findall(r'value="(\w+)">(?:Empty|Time|No )', here.get("/console/review").text) == [
        "empty_file",
        "time_limit",
    ]
    wrong = {"site": "lej"}, {"reason": "x"}, {"after": "[1]"}, {"tab": "x"}
    assert [here.get("/console/review", params=one).status_code for one in wrong] == [404, 422, 422, 422]
    assert here.post("/console/review/next").status_code == 403

    monkeypatch.setattr(queue, "PAGE", 2)
    monkeypatch.setattr(queue, "MOST_COUNTED", 2)
    first = here.get("/console/review")
    assert "Queue 2+" in words(first)
    post(visitor(app, "reviewer"), old, "reject", version=1, why="the last row goes meanwhile")
    assert listed(here, unescape(re.search(r'href="([^"]*)">Next page', first.text)[1])) == [empty]


def test_each_reviewer_is_given_another_case_and_a_lease_runs_out(app, ports):
    one, two, three = (held(ports) for _ in range(3))
    ana, ben = visitor(app, "reviewer", "ana"), visitor(app, "reviewer", "ben")
    assert [take(ana), take(ben, two), take(ana), take(ben)] == [one, three, two, None]
    assert "ana has this case open" in post(ben, one, "claim").json()["obstacle"]
    assert "another tab" in post(ana, one, "claim", if_free=True).json()["obstacle"]
    for verb in "reject", "park", "escalate", "retry":
        assert post(ben, one, verb, version=1, why="mine").status_code == 409

    expire(ports, "claimed_until")
    assert (take(ben), post(ana, one, "renew", claim=1).json()["claim"]) == (one, None)
    post(ana, one, "free", claim=1)  # too late to free what is now another's
    assert post(ben, one, "renew", claim=2).json()["claim"] == 2
    expire(ports, "claimed_until")
    assert post(ana, one, "reject", version=1, claim=1, why="stale").status_code == 409


def test_what_waits_sits_apart_until_its_time(app, ports):
    set_list(ports, awb(1))
    unlisted, parked, retried = decided(ports, awb(900)), held(ports), held(ports)
    ana = visitor(app, "reviewer")
    for wrong in "2020-01-01T00:00", "9999-12-31T23:59", "0001-01-01T00:00", "soon":
        assert post(ana, parked, "park", until=wrong).status_code == 422
    post(ana, parked, "park", hours=4, until="", why="the broker will ring")
    post(ana, retried, "retry")
    assert (listed(ana), listed(ana, tab="waiting"), take(ana)) == ([], [unlisted, parked, retried], None)
    assert 'tab=waiting">3 under Waiting' in ana.get("/console/review").text
    said = words(ana.get("/console/review?tab=waiting"))
    assert all(one in said for one in ("Waits for the list", "Parked until", "Being read again"))
    assert "Parked: the broker will ring" in words(ana.get(at(parked)))

    post(ana, parked, "requeue")
    assert listed(ana) == [parked]
    expire(ports, "waits_until")
    assert (listed(ana), listed(ana, tab="waiting")) == ([unlisted, parked, retried], [])
    assert [one.action for one in trail(ports, "case.")] == ["case.parked", "case.retried", "case.requeued"]


def test_a_request_leaves_the_queue_only_while_it_stands(app, ports):
    publish(ports, "people.two_for=override_list")
    case, ana = decided(ports, awb(900), urgent=True), visitor(app, "reviewer")
    post(ana, case, "file", version=1, filings=awb(900), why="the broker rang")
    assert (listed(ana), listed(ana, tab="approvals"), take(ana)) == ([], [case], None)
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", case, Reason.PROCESSING_FAILED)
    assert (listed(ana), listed(ana, tab="approvals")) == ([case], [])


def test_assigned_and_escalated_cases_go_only_to_their_people(small_app, embedded):
    assigned, escalated = held(embedded), held(embedded)
    ana, ben, sue = (visitor(small_app, *one) for one in (("reviewer", "ana"), ("reviewer", "ben"), ("supervisor",)))
    visitor(small_app, "viewer", "vic")
    tries = (ana, "ben"), (sue, "vic"), (sue, "ben"), (ana, "ana"), (ana, "")
    assert [post(by, assigned, "assign", to=to).status_code for by, to in tries] == [403, 422, 200, 403, 403]
    assert [post(ana, escalated, "escalate", why=why).status_code for why in (" ", "forged?")] == [422, 200]
    assert post(ben, escalated, "requeue").status_code == 403

    assert (listed(ben, only="mine"), listed(ben, only="escalated")) == ([assigned], [escalated])
    assert [take(ana), take(sue), take(ben)] == [None, escalated, assigned]
    assert sue.post("/console/review/start", headers=AS_SCRIPT).headers["location"] == "/console/review"
