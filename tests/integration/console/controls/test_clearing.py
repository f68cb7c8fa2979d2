"""Clearing delivered working files."""

from contextlib import nullcontext
from dataclasses import replace
from re import findall

import pytest
from typer.testing import CliRunner

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.domain.actions import Result
from awbflow.domain.errors import Unavailable
from awbflow.domain.targets import Feed, FolderTarget
from awbflow.infra.settings import Settings
from awbflow.operations import resolve_actions
from awbflow.retention import batch_cleanup
from awbflow_admin import deployment
from awbflow_cli.main import app as command
from tests.support.basics import rows
from tests.support.console import YYZ, trail, visitor, words
from tests.support.controls import CLEAR, printed, stored
from tests.support.deliveries import every, set_targets
from tests.support.print_room import Room, name


def test_only_what_was_shown_and_has_been_collected_goes_and_it_can_be_reprinted(app, ports, printer, tmp_path):
    room, boss = Room(replace(ports, home=tmp_path), printer), visitor(app, "supervisor")
    first = printed(room, 1)
    assert "Nothing to clear" in words(boss.get(CLEAR))
    shown = findall(r'name="batch" value="([\w-]+)"', boss.get(CLEAR, params={"days": 0}).text)
    unseen = printed(room, 2)
    set_targets(ports, share=FolderTarget(str(tmp_path / "unmounted"), (Feed.BATCHES,)))
    dropped, undelivered = printed(room, 3), printed(room, 4)
    with ports.database.transaction() as db:
        for action in every(ports, target="share", subject_id=dropped.id):
            resolve_actions.settle(db, "yyz", action.id, Result.DROPPED, "test")
    said = words(boss.get(CLEAR, params={"days": 0}))
    assert all(one in said for one in ("Clear 2 batches", "A delivery was dropped 1", "to every target 1"))

    visitor(app, "supervisor", site="lej").post(CLEAR.replace("yyz", "lej"), data={"days": 0, "batch": unseen.id})
    boss.post(CLEAR, data={"days": 1, "batch": unseen.id})
    boss.post(CLEAR, data={"days": 0, "batch": [*shown, dropped.id, undelivered.id]})
    assert stored(ports, first, unseen, dropped, undelivered) == [0, 2, 2, 2]
    assert [one.subject for one in trail(ports, "batch.cleared")] == [first.id]
    assert all(ports.objects.exists(one.original) for one in rows(ports, tables.submissions))
    assert "have been cleared" in words(boss.get(f"{YYZ}/batches/{first.id}"))
    with ports.database.transaction() as db:
        batches.reprint(db, first)
    room.print_all()
    assert room.paper()[1:] == ["a1"]


def test_the_command_lists_first_and_takes_up_what_an_outage_left(embedded, printer, monkeypatch):
    def run(*more):
        words = ["batch", "clear", "--older-than-days", "0", "--site", "yyz", *more]
        return CliRunner().invoke(command, words, catch_exceptions=False).output.splitlines()

    def fail_at_the_pdf(key, delete=embedded.objects.delete):
        if key.endswith(".pdf"):
            raise Unavailable("object store")
        delete(key)

    monkeypatch.setattr(deployment, "connect", lambda *_, **__: nullcontext((embedded, Settings())))
    monkeypatch.setattr(batch_cleanup, "AT_A_TIME", 1)
    room = Room(embedded, printer)
    three = printed(room, 1), printed(room, 2), printed(room, 3, collected=False)
    kept = "Kept, not yet taken from PENDING_PRINT: 1."
    assert run()[:4] == [name("001"), name("002"), "Batches whose PDF and TIFF would go: 2.", kept]
    assert stored(embedded, *three) == [2, 2, 2]
    with monkeypatch.context() as patch, pytest.raises(Unavailable):  # noqa: PT012
        patch.setattr(embedded.objects, "delete", fail_at_the_pdf)
        run("--yes")
    assert run("--yes")[:2] == [name("001"), name("002")]
    assert stored(embedded, *three) == [0, 0, 2]
