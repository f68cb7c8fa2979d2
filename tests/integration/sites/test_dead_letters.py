import base64
import json

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.events import DeadLetter
from awbflow.queue import dead_letters
from awbflow.queue.attempts import Job
from awbflow.worker import publisher
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.scripted_stage import Script, passed_on, raising


def letters(command, *options, site="yyz"):
    return [json.loads(line) for line in command("dead-letters", "list", "--json", *options, site=site).splitlines()]


def test_a_dead_letter_is_listed_shown_and_redriven_until_its_cause_is_mended(ports, command):
    script = Script(bad=raising(ValueError("Ana Lima, 12 Elm St"), times=4))
    with working(ports, script.stage, publisher.stage(), max_attempts=2):
        submission_id = receive(ports, b"bad", urgent=True)
        (letter,) = eventually(lambda: letters(command))
        assert (letter["subject_id"], result(ports, submission_id).status) == (submission_id, "quarantined")
        assert letter["topic"] == "submitted.urgent"
        assert letters(command, site="lej") == letters(command, "--stage", "ocr") == []
        shown = command("dead-letters", "show", letter["id"], site=None)
        assert json.loads(shown)["event"]["submission_id"] == submission_id
        assert ("ValueError" in shown, "Ana" in shown) == (True, False)

        command("dead-letters", "redrive", letter["id"])
        assert [one["id"] for one in eventually(lambda: letters(command))] == [letter["id"]]
        assert command("dead-letters", "redrive", "--all").strip() == "Dead letters redriven: 1."
        eventually(lambda: passed_on(ports))

    assert (script.calls, letters(command), len(letters(command, "--all"))) == ({"bad": 5}, [], 1)
    assert "candidates.urgent" in {row.topic for row in rows(ports, tables.outbox)}
    with pytest.raises(Refused, match="redriven already"):
        command("dead-letters", "redrive", letter["id"])


def test_a_message_that_cannot_be_decoded_is_shown_as_it_came(ports, command):
    ports.bus.publish([Record("live", "submitted", "key", b"\xff not Avro")])
    with working(ports, Script().stage):
        (row,) = eventually(lambda: rows(ports, tables.dead_letters))
    shown = json.loads(command("dead-letters", "show", row.id, site=None))
    assert (shown["reason"], base64.b64decode(shown["payload"])) == ("undecodable", b"\xff not Avro")


def test_a_mistyped_filter_is_refused_but_not_what_another_release_stored(ports, command):
    for words in ("list", "--stage", "old"), ("redrive", "--all", "--reason", "gone"):
        with pytest.raises(Refused, match=words[-1]):
            command("dead-letters", *words)
    with ports.database.transaction() as db:
        letter = DeadLetter("s", "old", "submitted", "gone", "", b"")
        dead_letters.add(db, "yyz", Job("live", "old", "event"), "key", letter)
    assert len(letters(command, "--stage", "old", "--reason", "gone")) == 1
    assert letters(command, "--reason", "time_limit") == []
