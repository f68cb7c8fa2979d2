"""Every form is safe to send twice: it is carried out once, and both sendings get the same answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from sqlalchemy import update

import awbflow_console
from awbflow.db import tables
from awbflow.db.tables.access import sent_forms
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id, now
from awbflow.retention import holds, journal
from awbflow_console.access import invitations
from awbflow_console.idempotency import middleware, store as idempotency
from awbflow_console.idempotency.store import prune
from devstack.samples import awb
from tests.support.basics import receive, rows
from tests.support.console import AS_SCRIPT, YYZ, hidden_fields, permit, trail, visitor, with_token, words
from tests.support.console_routes import FORM
from tests.support.retention_pages import DATA, digest_in, preview
from tests.support.sending_twice import meeting
from tests.support.sign_in import CHOSEN, PASSWORD

HOLDS = f"{DATA}/holds"


def twin_of(client, app=None):
    """The same browser, as it stands before the first answer has come."""
    return TestClient(app or client.app, headers=client.headers, cookies=client.cookies, follow_redirects=False)


def told(answer):
    """But for the tokens of a page's own forms."""
    return answer.status_code, answer.headers.multi_items(), re.sub(r'name="once" value="\w+"', "", answer.text)


def everything(ports):
    with ports.database.reading() as db:
        return {one.name: db.execute(one.select()).all() for one in tables.metadata.sorted_tables}


def hold_form(client):
    page = client.get(HOLDS, params={"extent": "shipment", "name": awb(1)})
    return hidden_fields(page, "/holds") | {"why": "Matter 12"}


def test_every_route_that_posts_is_carried_out_once(small_app, embedded, things):
    client, _ = visitor(small_app, "administrator", "boss", "*"), visitor(small_app, "supervisor", "other", "lej")
    guest = visitor(small_app, "supervisor", "guest", "lej")
    permit(embedded, "guest", "yyz")
    with embedded.database.transaction() as db:
        values = things | {"site": "yyz", "token": invitations.invite(db, "guest").rpartition("/")[2]}
    doomed = receive(embedded, b"to be erased by a form")
    own = {
        "/data/erase": {"extent": "submission", "name": doomed, "sure": "true"},
        "/people/new": {"name": "new"},
        "/welcome/{token}": CHOSEN,
        "/sign-in": {"name": "guest", "password": PASSWORD},
        "/password": CHOSEN | {"old": PASSWORD},
    }
    own["/data/erase"]["digest"] = digest_in(preview(client, "submission", doomed))
    every = {route.path for route in iter_route_contexts(small_app.routes) if "POST" in (route.methods or ())}
    first_ones = ["/welcome/{token}", "/sign-in", "/emergency", "/emergency/end", "/password", "/sign-out"]
    guests = [path for end in first_ones for path in every if path.endswith(end)]
    later = "/file", "/reject", "/holds", "/remove", "/forbid"  # these would leave others nothing to do
    changed = set()
    for path in [*guests, *sorted(every - {*guests}, key=lambda one: (one.endswith(later), one))]:
        sender = with_token(guest) if path in guests else client
        fields = FORM | {"site": "yyz", "once": new_id()} | next((own[end] for end in own if path.endswith(end)), {})
        request = {"data": fields, "headers": AS_SCRIPT}
        if path.endswith("/upload"):
            headers = AS_SCRIPT | {"Content-Type": "application/octet-stream", "X-Once": new_id()}
            request = {"content": f"{awb(1)}\n{awb(2)}".encode(), "headers": headers}
        address = path.format(**values | ({"submission_id": things["repeat"]} if "/repeats/" in path else {}))

        twin, before = twin_of(sender), everything(embedded)
        first, between = sender.post(address, **request), everything(embedded)
        second = twin.post(address, **request)
        assert first.status_code in (200, 303, 409, 422), path
        if "content-disposition" in first.headers:  # a download is made anew
            assert (second.status_code, second.headers) == (200, first.headers)
            continue
        assert told(second) == told(first), path
        assert everything(embedded) == between, path
        changed |= {path.rpartition("/")[2]} if between["audit"] != before["audit"] else set()
    accounts = {"{token}", "sign-in", "sign-out", "password", "emergency", "end", "new", "link", "role", "permit"}
    assert changed >= accounts | {"erase", "holds", "lift", "note", "file", "release", "reprint", "replays", "upload"}


def test_every_form_that_posts_has_a_token():
    """The case screen's dialogs are sent by `ask`, which adds one."""
    templates = (Path(awbflow_console.__file__).parent / "templates").rglob("*.html")
    forms = [(one.name, form) for one in templates for form in re.findall(r"(?s)<form.*?</form>", one.read_text())]
    posting = [(name, form) for name, form in forms if re.search(r"method=.?post", form, re.IGNORECASE)]
    assert [name for name, form in posting if not re.search(r"\b(csrf|hidden)\(", form)] == ["dialogs.html"]


def test_two_sendings_that_overlap_on_two_replicas_place_one_hold(app, replica, ports, monkeypatch):
    calls, place = [], holds.place  # which itself makes no second hold for the same words
    monkeypatch.setattr(holds, "place", lambda *given: calls.append(given) or place(*given))
    client = visitor(app, "supervisor")
    form, has_met = hold_form(client), meeting(monkeypatch, holds, "place")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda one: one.post(HOLDS, data=form), [client, twin_of(client, replica)])
    assert (has_met.is_set(), first.status_code, len(calls), len(rows(ports, tables.holds))) == (True, 303, 1, 1)
    assert told(first) == told(second)

    client.post(HOLDS, data=hold_form(client))  # from a new page, it is meant anew
    client.post(HOLDS, data=form | {"why": "Matter 13"})
    assert (len(calls), len(rows(ports, tables.holds))) == (3, 2)


def test_an_answer_is_kept_unreadable_briefly_and_for_its_sender_alone(app, ports):
    boss, new = visitor(app, "administrator"), f"{YYZ}/people/new"
    form = hidden_fields(boss.get(f"{YYZ}/people"), "/people/role") | {"name": "ben", "role": "viewer"}
    secret = re.search(r"/welcome/([\w-]+)", boss.post(new, data=form).text)[1]
    assert secret in boss.post(new, data=form).text
    assert not any(one in str(everything(ports)) for one in (secret, form["once"]))

    for cookies in {}, visitor(app, "viewer").cookies:
        (successor := twin_of(boss)).cookies = cookies
        assert "This form has been sent before" in words(successor.post(new, data=form))

    def after(age):
        with ports.database.transaction() as db:
            db.execute(update(sent_forms).values(sent_at=now() - age))
        prune(timedelta(hours=12), ports)
        return [one.answer for one in rows(ports, sent_forms)]

    assert after(idempotency.ANSWER_KEPT) == [None]
    assert (boss.post(new, data=form).status_code, len(trail(ports, "account.invited"))) == (409, 1)
    assert after(timedelta(hours=12)) == []


@pytest.mark.parametrize(("module", "name", "status"), [(holds, "place", 303), (journal, "write_hold", 409)])
def test_a_form_that_failed_is_tried_again_only_if_it_had_changed_nothing(
    app, ports, monkeypatch, module, name, status
):
    def fail(*_):
        raise Unavailable("object store: no answer")

    form = hold_form(client := visitor(app, "supervisor"))
    with monkeypatch.context() as patch:
        patch.setattr(module, name, fail)
        assert client.post(HOLDS, data=form).status_code == 503
    assert (client.post(HOLDS, data=form).status_code, len(rows(ports, tables.holds))) == (status, 1)


def test_a_form_whose_replica_died_is_neither_repeated_nor_said_to_be_done(app, ports):
    form = hold_form(client := visitor(app, "supervisor"))
    client.post(HOLDS, data=form)
    with ports.database.transaction() as db:
        db.execute(
            update(sent_forms).values(
                state=idempotency.State.UNDER_WAY, answer=None, sent_at=now() - middleware.MAX_WAIT
            )
        )
    assert "still under way or was cut off" in words(client.post(HOLDS, data=form))
    assert len(rows(ports, tables.holds)) == 1
