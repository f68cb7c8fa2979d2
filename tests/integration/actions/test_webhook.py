from contextlib import suppress
from datetime import timedelta
from email.utils import format_datetime

import pytest
from structlog.testing import capture_logs

from awbflow.actions import outages, store as actions
from awbflow.domain.actions import Result
from awbflow.domain.ids import now
from awbflow.operations import resolve_actions
from awbflow_outbox.targets.attempt import Attempt
from awbflow_outbox.targets.webhook import Webhook
from devstack.install import install
from devstack.ports import free_port
from devstack.receiver import Fault, Receiver, Reply, new_secret
from tests.support.deliveries import (
    Crash,
    add_webhook,
    age,
    attempts,
    carry,
    deliver,
    every,
    keys,
    post,
    results,
    states,
)
from tests.support.mail_servers import certificate

COMMIT_AND_HANG_UP, HANG_UP = Reply(fault=Fault.HANG_UP, commits=True), Reply(fault=Fault.HANG_UP)


def test_a_refused_message_is_sent_again_under_its_key_and_every_answer_is_kept(ports, receiver):
    add_webhook(ports, receiver)
    receiver.replies = [Reply(503, b"busy\x00\xff"), Reply(307, headers={"Location": receiver.url})]
    key = post(ports, "1")
    for _ in range(4):
        deliver(ports)
    assert (keys(receiver.received), keys(receiver.ledger)) == ([key] * 3, [key])
    assert [one.detail for one in attempts(ports, key)] == ["HTTP 503 busy \ufffd", "HTTP 307", "HTTP 200 booked"]


def test_while_secrets_rotate_either_one_verifies(embedded, receiver):
    file, old, new = add_webhook(embedded, receiver), receiver.secret, new_secret()
    for ours, receiver.secret in (f"{new} {old}", old), (f"{new} {old}", new), (new, new), (new, old):
        file.write_text(ours)
        post(embedded, "1")
        deliver(embedded)
    assert states(embedded, "hook") == ["done"] * 3 + ["pending"]
    assert every(embedded)[-1].cause.endswith("401")


@pytest.mark.parametrize("secret", ["hunter2", "whsec_c2hvcnQ=", "whsec_" + "A" * 33])
def test_an_unsound_secret_sends_nothing_and_is_not_quoted(embedded, receiver, secret):
    add_webhook(embedded, receiver).write_text(secret)
    post(embedded, "1")
    deliver(embedded)
    cause = every(embedded)[0].cause
    assert (receiver.received, "its secret is not" in cause, secret in cause) == ([], True, False)


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        (Reply(fault=Fault.SILENCE), "unknown"),
        (Reply(fault=Fault.DRIP_HEADERS), "unknown"),
        (Reply(fault=Fault.DRIP_BODY), "done"),
        (HANG_UP, "unknown"),
        (Reply(body=b"Jane Doe", fault=Fault.NOT_HTTP), "unknown"),
        (Reply(502), "unknown"),
        (Reply(504), "unknown"),
        (Reply(500, b"Jane Doe"), "pending"),
    ],
)
def test_what_an_answer_or_the_lack_of_one_means(embedded, receiver, reply, state):
    add_webhook(embedded, receiver)
    receiver.habit = lambda _: reply
    post(embedded, "1")
    with capture_logs() as logs:
        while not receiver.received:  # on a busy machine the time may be up before the request sets out
            deliver(embedded, once=True, delivery_timeout_seconds=0.7)
    assert states(embedded, "hook") == [state]
    said = f"{logs} {every(embedded)[0].cause}"
    assert not any(private in said for private in ("Jane", receiver.secret, receiver.url.rpartition("/")[2]))


def test_a_request_that_never_set_out_is_failed_not_unknown(embedded, receiver):
    add_webhook(embedded, receiver, url=f"http://127.0.0.1:{free_port()}/")
    key = post(embedded, "1")
    deliver(embedded)
    assert (states(embedded, "hook"), results(embedded, key)) == (["pending"], ["failed"])


def test_tls_is_verified(embedded, tmp_path):
    authority, tls = certificate(install().bin / "openssl", tmp_path)
    with Receiver(tls=tls).serving() as secure:
        key = post(embedded, "1")
        for ca_file, words in (None, "CERTIFICATE_VERIFY_FAILED"), (str(tmp_path / "no"), "No such file"):
            add_webhook(embedded, secure, ca_file=ca_file)
            deliver(embedded)
            assert words in every(embedded)[0].cause
        add_webhook(embedded, secure, ca_file=str(authority))
        deliver(embedded)
    assert keys(secure.received) == [key]


@pytest.mark.parametrize(("asked", "minutes"), [("600", 10), ("date", 20), ("9" * 12, 60), ("soon", 0)])
def test_retry_after_rests_the_whole_target(embedded, receiver, asked, minutes):
    add_webhook(embedded, receiver)
    asked = format_datetime(now() + timedelta(minutes=minutes), usegmt=True) if asked == "date" else asked
    receiver.replies = [Reply(429, headers={"Retry-After": asked})]
    post(embedded, "1"), post(embedded, "2")
    carry(embedded)
    with embedded.database.reading() as db:
        rest = outages.get(db, "yyz", "hook").rests_until - now()
    assert round(rest / timedelta(minutes=1)) == minutes
    if minutes:
        carry(embedded)
        assert len(receiver.received) == 1


def test_a_message_that_the_receiver_rejects_holds_up_only_its_shipment(embedded, receiver):
    add_webhook(embedded, receiver)
    receiver.replies = [Reply(422, headers={"Retry-After": "600"})]
    *_, other = post(embedded, "1"), post(embedded, "1"), post(embedded, "2")
    carry(embedded)
    assert keys(receiver.ledger) == [other]


def test_a_look_up_that_finds_the_key_settles_it(ports, receiver):
    add_webhook(ports, receiver, asks=True)
    receiver.replies = [COMMIT_AND_HANG_UP]
    key = post(ports, "1")
    deliver(ports), deliver(ports)
    assert (keys(receiver.received), receiver.looked_up, results(ports, key)) == ([key], [key], ["unknown", "done"])


def test_a_no_is_believed_only_once_the_receiver_has_had_time(ports, receiver):
    add_webhook(ports, receiver, asks=True)
    receiver.replies = [HANG_UP]
    key = post(ports, "1")
    deliver(ports, delivery_timeout_seconds=600), deliver(ports, delivery_timeout_seconds=600)
    assert (len(receiver.received), receiver.looked_up, states(ports, "hook")) == (1, [key], ["unknown"])
    age(ports, minutes=21)
    deliver(ports, delivery_timeout_seconds=600)
    assert (keys(receiver.ledger), results(ports, key)) == ([key], ["unknown", "unknown", "not_delivered", "done"])


def test_only_a_plain_no_means_no(embedded, receiver):
    add_webhook(embedded, receiver, asks=True)
    receiver.replies, no = [COMMIT_AND_HANG_UP], b'{"delivered": false}'
    post(embedded, "1")
    deliver(embedded)
    age(embedded, hours=1)
    for receiver.lookup_reply in Reply(404, no), Reply(body=b"{}"), Reply(body=b'{"delivered": 0}'), HANG_UP:
        deliver(embedded)
        assert (len(receiver.received), states(embedded, "hook")) == (1, ["unknown"])


def test_a_receiver_that_honours_the_key_is_sent_it_again_and_a_refusal_settles_nothing(ports, receiver):
    receiver.honours_key, receiver.replies = True, [COMMIT_AND_HANG_UP, Reply(503)]
    add_webhook(ports, receiver)
    key = post(ports, "1")
    deliver(ports), deliver(ports)
    assert states(ports, "hook") == ["unknown"]
    deliver(ports)
    assert (keys(receiver.received), keys(receiver.ledger), states(ports, "hook")) == ([key] * 3, [key], ["done"])


@pytest.mark.parametrize(("verdict", "times"), [(Result.DONE, 1), (Result.NOT_DELIVERED, 2), (Result.DROPPED, 1)])
def test_a_shipment_waits_behind_its_unknown_until_a_person_settles_it(ports, receiver, verdict, times):
    add_webhook(ports, receiver)
    receiver.replies = [HANG_UP]
    unknown, both, behind_both, other = post(ports, "1"), post(ports, "1", "2"), post(ports, "2"), post(ports, "3")
    deliver(ports)
    with ports.database.transaction() as db:
        assert resolve_actions.retry_all(db, "yyz") == 0
    deliver(ports)
    assert keys(receiver.received) == [unknown, other]
    with ports.database.transaction() as db:
        resolve_actions.settle(db, "yyz", unknown, verdict, "ann")
    carry(ports)
    assert keys(receiver.received)[2:] == [unknown] * (times - 1) + [both, behind_both]
    assert attempts(ports, unknown)[1].by == "ann"


@pytest.mark.parametrize(
    ("means", "state", "times"), [({}, "unknown", 1), ({"asks": True}, "done", 1), ({"honours_key": True}, "done", 2)]
)
def test_a_sender_that_dies_before_recording_the_answer(embedded, receiver, monkeypatch, means, state, times):
    def die(*arguments):
        real(*arguments)
        raise Crash

    real = Webhook._ask
    add_webhook(embedded, receiver, **means)
    post(embedded, "1")
    with monkeypatch.context() as patch, suppress(Crash):
        patch.setattr(Webhook, "_ask", die)
        deliver(embedded)
    assert states(embedded, "hook") == ["sending"]
    deliver(embedded)
    assert (states(embedded, "hook"), len(receiver.received)) == ([state], times)


def test_a_sender_that_was_overtaken_sends_nothing(ports, receiver, monkeypatch):
    def stall(trip):
        with ports.database.transaction() as db:
            actions.start_attempt(db, trip.action.id, timedelta(minutes=1))
        real(trip)

    real = Attempt.mark_sending
    monkeypatch.setattr(Attempt, "mark_sending", stall)
    add_webhook(ports, receiver)
    post(ports, "1")
    carry(ports)
    assert (receiver.received, every(ports)[0].attempts) == ([], 2)
