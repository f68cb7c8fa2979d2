"""Nothing that happens is left out. A new command or route fails here until it is given its place."""

import json
from contextlib import closing
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import update
from typer.main import get_command

from awbflow.actions import store as actions
from awbflow.audit import store as audit
from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.decisions import notify_targets
from awbflow.domain.actions import Result
from awbflow.domain.errors import Refused
from awbflow.domain.replays import Start
from awbflow.domain.shipment_list import Layout
from awbflow.infra.encryption import master_keys
from awbflow.infra.messages.events import DeadLetter
from awbflow.infra.ports import Ports
from awbflow.lists import list_watches
from awbflow.queue import dead_letters, outbox
from awbflow.queue.attempts import Job
from awbflow.sites import store as sites
from awbflow_cli.main import app
from devstack.paperless import Paperless
from devstack.samples import awb, invoice
from tests.support.api import BYTES, FILE, begin, client
from tests.support.api_routes import things_of
from tests.support.basics import eventually, publish, rows
from tests.support.commands import command
from tests.support.console import trail, why_of
from tests.support.deliveries import carry, order
from tests.support.product import awbflow
from tests.support.stages import ONE, TWO, call, decided, latest, screen
from tests.support.station import Station

LOOKING = {"list", "show", "status", "versions", "items", "diff", "check", "head", "text"}
NO_DEED = {"plan", "identify", "results", "explain", "impact", "evaluate", "setup", "service", "serve"}
NO_DEED |= {"status", "doctor", "tail", "lineage", "encryption new-key", "erasures public-key"}
NO_DEED |= {"erasures verify", "manifest make", "manifest verify", "manifest public-key"}
NO_DEED |= {"erasures resume", "retention apply"}  # what they do is entered as the system's
"""With --awbs, serve does what awbs watch does."""


def held_repeat(ports, number):
    for _ in range(2):
        call(ports, screen, latest(ports, "matched", repeat := decided(ports, number)))
    return repeat


def new_deeds(ports, since):
    return [one for one in trail(ports)[since:] if one.actor != "system"]


def test_every_command_that_changes_something_says_who_did(embedded, tmp_path, monkeypatch):
    ports, done = embedded, set()

    def run(line, *expected, site="--site yyz", code=0):
        before = len(trail(ports))
        said = command(ports, f"{line} {site}", code)
        deeds = new_deeds(ports, before)
        assert sorted(one.action for one in deeds) == sorted(expected), line
        assert all(one.actor.startswith("command (") and one.site in ("yyz", "new", "*") for one in deeds)
        done.update({line.split()[0], " ".join(line.split()[:2])})
        return said

    def change(table, **values):
        with ports.database.transaction() as db:
            db.execute(update(table).values(values))

    command(ports, "sites list")  # which makes the default site
    things = things_of(client(ports), ports)
    with ports.database.transaction() as db:
        notify_targets.of_batch(db, sites.get(db, "yyz"), batches.get(db, "yyz", things["batch_id"]))
    carry(ports), change(tables.actions, uncollected_since=None)
    run("batch clear --older-than-days 0 --yes", "batch.cleared")
    run("batch reprint 1", "batch.reprinted")
    for verb, action in {"flush": "batch.flushed", "pause": "batching.paused", "resume": "batching.resumed"}.items():
        run(f"batch {verb}", action)
    run("batch set --paper a4", "batching.set")
    run("batch set")

    run(f"sites create new --folder {tmp_path}/private", "site.created", site="")
    run(f"sites set new --list-wait-minutes 5 --inbox {tmp_path}/private/in", "site.changed", site="")
    changed = trail(ports)[-1].facts["changed"]
    assert (changed["list_wait_minutes"], changed["channels.inbox.path"]) == (5, "set")
    run("sites disable new", "site.disabled", site="")
    run("sites enable new", "site.enabled", site="")
    key = run("keys create --label private", "key.created").strip()
    run(f"keys revoke {key.split('_')[1]}", "key.revoked", site="")
    run("users invite ana", "account.created", "account.invited", site="")
    run("users grant ana supervisor", "role.given")
    run("users grant ana viewer --emergency", "emergency.permitted", site="--site new")
    run("users revoke ana --emergency", "emergency.forbidden", site="--site new")
    run("users revoke ana", "role.taken")
    for verb in "disable", "enable":
        run(f"users {verb} ana", f"account.{verb}d", site="")

    (tmp_path / "list.csv").write_text("\n".join(awb(n) for n in range(1, 9)))
    run(f"awbs import {tmp_path}/list.csv", "list.submitted")
    run(f"awbs add {awb(20)}", "list.added_to")
    run(f"awbs remove {awb(20)}", "list.removed_from")
    run(f"awbs watch {tmp_path}/list.csv", "list.watched", "list.reloaded")
    run("awbs reload", "list.reloaded")
    run("awbs unwatch", "list.unwatched")
    (tmp_path / "list.csv").write_text("\n".join(awb(n) for n in range(1, 4)))
    with pytest.raises(Refused, match="would remove"):
        run(f"awbs import {tmp_path}/list.csv")
    assert [one.action for one in trail(ports)[-2:]] == ["list.refused", "list.submitted"]
    run("awbs confirm", "list.confirmed")

    (tmp_path / "private.pdf").write_bytes(b"bytes")
    run(f"submit {tmp_path}/private.pdf", "submission.received")
    run(f"submit {tmp_path}/private.pdf")
    run(f"release {held_repeat(ports, TWO)}", "pages.released", "filing.screened")
    (tmp_path / "policy.toml").write_text(run("policy show"))
    run("policy set people.two_for=override_list --why private", "policy.published")
    case = decided(ports, awb(30))
    run("retry --reason not_listed", "cases.retried")
    run(f"decide {case} --retry", "case.retried")
    for answer, *expected in ("decline", "approval.declined"), ("approve", "approval.given", "decision.made"):
        run(f"decide {case} --awb {awb(30)} --why private --by Ana", "approval.requested")
        run(f"decide {case} --{answer} --by Bo", *expected)
    (made,) = [one for one in trail(ports, "decision") if one.actor == "command (Ana)"]
    assert (made.facts["approved_by"], why_of(ports, made)) == ("command (Bo)", "private")
    run(f"policy publish {tmp_path}/policy.toml", "policy.published")
    run("policy stop", "policy.stopped")
    run("policy resume", "policy.resumed")
    publish(ports, "automation.blind_check_share=1", effective_at=trail(ports)[-1].at)
    run(f"decide {decided(ports, awb(3))} --awb {ONE}", "decision.made")
    run("calibrate", "calibrator.fitted")

    run("replay start --mode corrected --from 1h --no-wait", "replay.started")
    run("replay pause 1", "replay.paused", site="")
    run("replay resume 1 --no-wait", "replay.resumed", site="")
    change(tables.replays, state="previewed")
    run("replay confirm 1 --no-wait", "replay.confirmed", site="")
    run("replay cancel 1", "replay.cancelled", site="")
    with ports.database.transaction() as db:
        letter = DeadLetter(things["submission_id"], "render", "submitted", "worker_died", "private", b"")
        dead_letters.add(db, "yyz", Job("live", "render", "event"), "key", letter)
    assert trail(ports)[-1].action == "event.given_up"
    run("dead-letters redrive --all", "dead_letter.redriven")
    order(ports, name="private.pdf")
    run("actions retry", "actions.retried")
    run(f"actions settle {rows(ports, tables.actions)[-1].id} --drop --why private", "action.settled", "action.dropped")

    local = "http://127.0.0.1:1/private"  # nothing here calls it
    run(f"targets folder clerks {tmp_path}/private", "target.set")
    run("targets accept clerks", "target.accepted")
    run(f"targets s3 vault s3://private --endpoint {local}", "target.set")
    run(f"targets webhook hook {local} --secret env:SECRET --takes cases", "target.set")
    run("notifications test", "notifications.tested")
    run("targets remove vault", "target.removed")
    mail = "--recipient private@example.com --host 127.0.0.1 --sender a@example.com"
    run(f"notifications set {mail}", "notifications.set")
    run("mail add desk --user private --host 127.0.0.1 --password env:SECRET", "mailbox.set")
    run("mail remove desk", "mailbox.removed")
    run(f"archive set --metadata-url {local} --download-url {local} --token env:SECRET", "archive.set")
    for verb, action in {"disable": "switched_off", "enable": "switched_on", "remove": "removed"}.items():
        run(f"archive {verb}", f"archive.{action}")
    with Paperless().serving() as paperless:
        monkeypatch.setenv("TOKEN", paperless.token)
        run(f"paperless set {paperless.url} --token env:TOKEN --name review-tag=private", "target.set")
        paperless.add(b"bytes")
        run("paperless backfill --yes", "paperless.backfilled")
    run("paperless drop 1", "paperless.dropped")
    run("paperless remove", "target.removed")
    run(f"tagging set {local} --model private --tag private", "tagging.set")
    verbs = {"disable": "switched_off", "enable": "switched_on", "retry": "retried", "remove": "removed"}
    for verb, action in verbs.items():
        run(f"tagging {verb}", f"tagging.{action}")
    run("pause render --why private", "stage.paused", site="")
    run("resume --all", "stage.resumed", site="")
    run("retention set --derivative-days 9", "retention.set")
    hold = run(f"holds place --shipment {ONE} --why private", "hold.placed").split()[9]
    run(f"holds lift {hold} --why private", "hold.lifted")
    code = json.loads(run("erase --submission private.pdf --json"))["confirm"]
    run(f"erase --submission private.pdf --confirm {code} --why private", "erasure.ordered", "submission.erased")
    monkeypatch.setenv("KEY", master_keys.new_key())
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", "env:KEY")
    run("encryption rotate", "keys.rotated", site="")
    run("backup --record-only", "backup.made", site="")
    run("recover", "work.recovered", site="")
    run("audit export", "audit.exported")
    run("audit verify", "audit.verified")

    every = set()
    for name, one in get_command(app).commands.items():
        every |= (
            {f"{name} {verb}" for verb in one.commands if verb not in LOOKING} if hasattr(one, "commands") else {name}
        )
    assert every - done == NO_DEED | {"run", "restore", "verify"}  # which have tests of their own
    assert not [one for one in trail(ports) if "private" in str(one) or key in str(one)]


def test_every_route_that_changes_something_names_its_key(embedded, tmp_path):
    api, done = client(embedded), set()
    things, actor = things_of(api, embedded), f"key {api.headers['authorization'].split('_')[1]}"

    def ask(method, path, *expected, **request):
        before = len(trail(embedded))
        answer = api.request(method, path.format(**things), **request)
        deeds = sorted((one.actor, one.action) for one in new_deeds(embedded, before))
        assert deeds == sorted((actor, one) for one in expected)
        done.add((method, path))
        return answer

    ask("POST", "/v1/submissions", "submission.received", files=FILE)
    ask("POST", "/v1/uploads", "submission.received", content=b"a", headers=BYTES | {"Upload-Length": "1"})
    things["upload_id"] = begin(api, 1).rpartition("/")[2]
    ask("PATCH", "/v1/uploads/{upload_id}", "submission.received", content=b"b", headers=BYTES | {"Upload-Offset": "0"})
    ask("POST", "/v1/batches/flush", "batch.flushed")
    ask("POST", "/v1/batches/{batch_id}/reprint", "batch.reprinted")
    ask("POST", "/v1/submissions/{submission_id}/release", "pages.released", "filing.screened")
    word, deciding = {"filings": [{"awb": TWO}], "why": "a test"}, "/v1/submissions/{submission_id}/decision"
    ask("POST", deciding, "decision.made", json=word | {"supersedes": 1})
    ask("POST", deciding, json=word | {"supersedes": 1})  # refused
    publish(embedded, "people.two_for=override_list")
    ask("POST", deciding, "approval.requested", json=word | {"supersedes": 2, "filings": [{"awb": awb(3)}]})
    ask("POST", "/v1/list", "list.added_to", json={"numbers": [TWO, awb(3)]})
    refused = ask("PUT", "/v1/list", "list.submitted", json={"numbers": [TWO]})
    ask("POST", "/v1/list/confirm", "list.confirmed", params={"confirm_id": refused.json()["detail"][-12:]})
    (tmp_path / "list.csv").write_text(TWO)
    with embedded.database.transaction() as db:
        list_watches.start(db, "yyz", str(tmp_path / "list.csv"), Layout())
    ask("POST", "/v1/list/reload", "list.reloaded")
    things["awb"] = TWO
    ask("DELETE", "/v1/list/numbers/{awb}", "list.removed_from")

    every = {(method, route.path) for route in iter_route_contexts(api.app.routes) for method in route.methods or ()}
    changing = {route for route in every if route[0] not in ("GET", "HEAD", "OPTIONS")}
    # One drops bytes that were never received, and the other names a file that is entered when it is fetched.
    assert changing - done == {("DELETE", "/v1/uploads/{upload_id}"), ("POST", "/v1/paperless/webhook")}


def test_each_event_is_entered_once_however_often_it_is_delivered(embedded, tmp_path, monkeypatch):
    add_record, sent = outbox.add, []

    def twice(db, envelope, event, *priority):
        for _ in range(2):
            add_record(db, envelope, event, *priority)
        sent.append(event.topic)

    monkeypatch.setattr(outbox, "add", twice)
    station = Station(embedded, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        station.take("private.pdf", invoice(ONE))
    assert {"submitted", "ocr-done", "candidates", "matched", "deduped", "batch-closed", "batched"} <= set(sent)
    own = [one.action for one in trail(embedded) if one.subject == station.ids["private.pdf"]]
    assert own[:4] == ["submission.received", "submission.read", "decision.made", "filing.screened"]
    assert sorted(own[4:]) == ["action.delivered", "filing.batched"]
    assert [one.action for one in trail(embedded, "batch")] == ["batch.closed", "batch.built"]
    assert len(trail(embedded, "action.delivered")) == len(rows(embedded, tables.actions))

    before = len(trail(embedded))
    with station.lane():
        station.replay("what-if", stage=Start.RENDER)
    eventually(lambda: trail(embedded, "replay.ended"))
    assert [one.action for one in trail(embedded)[before:]] == ["replay.started", "replay.ended"]


def test_an_entry_goes_with_its_deed(embedded):
    def half_done():
        with embedded.database.transaction() as db:
            audit.record(db, "yyz", "user ana", "case.parked", why="words")
            raise KeyError

    with pytest.raises(KeyError):
        half_done()
    assert (trail(embedded), rows(embedded, tables.audit_reasons)) == ([], [])

    order(embedded)
    with embedded.database.transaction() as db:
        for _ in range(2):
            action = actions.claim(db, "yyz", "folder", timedelta())
            actions.postpone(db, action, Result.UNKNOWN, "no answer", timedelta())
        for _ in range(2):
            actions.finish(db, action, "receipt")
    assert [one.action for one in trail(embedded)] == ["action.left_unknown", "action.delivered"]


def test_run_seals_before_it_exits(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"no document")
    (tmp_path / "list.csv").write_text(ONE)
    awbflow("run", tmp_path / "a.pdf", "--awbs", tmp_path / "list.csv", "--out", tmp_path / "out")
    with closing((ports := Ports.embedded(tmp_path / "out")).database):
        every = trail(ports)
    assert [one.position for one in every] == list(range(1, len(every) + 1))
    assert [one.action for one in every if one.actor != "system"] == [
        "site.created",
        "list.submitted",
        "submission.received",
    ]
    assert every[-1].action == "action.delivered"
