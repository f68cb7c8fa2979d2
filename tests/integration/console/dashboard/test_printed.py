"""A batch is called printed only once it has been taken from PENDING_PRINT."""

from awbflow.decisions import results
from awbflow.domain.actions import Result
from awbflow.domain.targets import Feed, FolderTarget
from awbflow.operations import resolve_actions
from awbflow.sites import store as sites
from awbflow_cli.output.run_summary import delivered_for, summary
from awbflow_console.dashboard import overview
from awbflow_console.dashboard.cache import TtlCache
from tests.support.commands import command
from tests.support.console import YYZ, trail, visitor, words
from tests.support.deliveries import deliver, every, set_targets
from tests.support.print_room import ONE, TWO, name
from tests.support.shares import files_in, survey, unmount

LINES = (
    "Printed",
    "Delivered, not yet taken for printing",
    "In a batch that is not delivered yet",
    "In a batch whose delivery was dropped",
)


def standing(client):
    """The shipment's tag, the first batch's, and the lines of the report that count both files."""
    shipment, report = words(client.get(f"{YYZ}/shipments/{ONE}")), words(client.get(f"{YYZ}/report"))
    batch = words(client.get(f"{YYZ}/batches/{name('001')}")).rpartition(f"{name('001')} ")[2]
    tag = shipment.partition(" Download as one PDF")[0].rpartition(ONE[-4:])[2].strip()
    return tag, batch.partition(" Download")[0], [line for line in LINES if f"{line} 2" in report]


def print_two(room):
    """The report follows a refiled file by another query than a plain one."""
    room.add(ONE)
    room.file(room.add(ONE, "refiled"), {TWO: [1]})
    room.print_all()


def test_a_shipment_a_batch_and_the_report_say_how_far_it_has_come(app, ports, room, tmp_path):
    client, share = visitor(app, "viewer"), tmp_path / "out" / "yyz"
    set_targets(ports, vault=FolderTarget(str(vault := tmp_path / "vault"), (Feed.BATCHES,)))
    print_two(room)
    deliver(ports)
    assert standing(client) == ("Filed, not delivered yet", "Not delivered yet", [LINES[2]])
    assert "Printed" not in words(client.get(f"{YYZ}/shipments/{ONE}"))
    assert "not delivered yet" in command(ports, "batch list --site yyz")
    vault.mkdir()
    deliver(ports)
    assert standing(client) == ("Delivered for printing", "Delivered", [LINES[1]])
    (share / "PENDING_PRINT" / f"{name('001')}.pdf").unlink()
    survey(ports)
    assert standing(client) == ("Printed", "Printed", [LINES[0]])
    room.add(ONE, "later")
    assert standing(client)[0] == "Filed, to be printed"


def test_the_summary_of_a_run_names_no_folder_that_its_batches_have_not_reached(embedded, small_room, tmp_path):
    def said():
        with embedded.database.reading() as db:
            filed = list(results.in_order(db, "yyz"))
            delivered = delivered_for(db, sites.get(db, "yyz"), tmp_path, filed)
        return "\n".join(summary(filed, 0, delivered, tmp_path, "", "list.csv"))

    print_two(small_room)
    assert f"Batches: 1\n  {name('001')}  not delivered yet\n" in said()
    deliver(embedded)
    assert f"Batches: 1, as PDF and TIFF in {tmp_path}/out/yyz/PENDING_PRINT\n  {name('001')}\n" in said()
    (tmp_path / "out" / "yyz" / "PENDING_PRINT" / f"{name('001')}.pdf").unlink()
    survey(embedded)
    assert f"Batches: 1\n  {name('001')}  printed\n" in said()


def test_a_dropped_batch_is_not_printed_until_its_reprint_is(app, ports, room, tmp_path):
    client = visitor(app, "viewer")
    print_two(room)
    with ports.database.transaction() as db:
        for action in every(ports, folder="PENDING_PRINT"):
            resolve_actions.settle(db, "yyz", action.id, Result.DROPPED, "ana")
    assert standing(client) == ("Filed, delivery dropped", "Delivery dropped", [LINES[3]])
    command(ports, "batch reprint 1 --site yyz")
    room.print_all(), deliver(ports)
    (tmp_path / "out" / "yyz" / "PENDING_PRINT" / f"{name('001_REPRINT_1')}.pdf").unlink()
    survey(ports)
    assert standing(client) == ("Printed", "Delivery dropped", [LINES[0]])


def test_an_unmounted_share_is_shown_and_a_supervisor_accepts_a_new_folder_once(
    app, ports, room, tmp_path, monkeypatch
):
    monkeypatch.setattr(overview, "FIGURES", TtlCache(seconds=0))
    viewer, supervisor, share = visitor(app, "viewer"), visitor(app, "supervisor"), tmp_path / "out" / "yyz"
    survey(ports), unmount(share), print_two(room), deliver(ports), survey(ports)
    assert "The target “folder” cannot be reached, so deliveries wait" in words(viewer.get(YYZ))
    assert "Accept this folder" not in words(viewer.get(f"{YYZ}/deliveries"))
    assert "Accept this folder" in words(supervisor.get(f"{YYZ}/deliveries"))
    for _ in range(2):
        assert supervisor.post(f"{YYZ}/deliveries/accept", data={"target": "folder"}).status_code < 400
    assert [one.action for one in trail(ports, "target")] == ["target.accepted"]
    deliver(ports), survey(ports)
    assert f"PENDING_PRINT/{name('001')}.pdf" in files_in(share)
    assert "cannot be reached" not in words(viewer.get(YYZ))
