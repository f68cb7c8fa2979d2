"""Replicas of batch and action-outbox are killed at random. What arrives is counted at the targets, not in awbflow."""

import random
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import cycle

import pytest

from awbflow.domain.actions import Result
from awbflow.operations import resolve_actions
from devstack.receiver import ACCEPT, Fault, Receiver, Reply
from devstack.samples import awb, invoice
from tests.support import kill_points
from tests.support.basics import eventually, receive
from tests.support.cluster import Cluster
from tests.support.deliveries import add_webhook, keys, set_targets
from tests.support.product import covers, printed, processed, sequence
from tests.support.s3_prefix import Prefix

SHIPMENTS = [awb(serial) for serial in range(12)]
VICTIMS = ["batch", "batch 2", "action-outbox", "action-outbox 2"]
COMMIT_AND_TIME_OUT, LOSE = Reply(fault=Fault.SILENCE, commits=True), Reply(fault=Fault.HANG_UP)


class Printer:
    """Takes files away, so that one that is delivered twice finds its name free."""

    def __init__(self, folder, prefix):
        self.folder, self.prefix = folder, prefix
        self.from_folder, self.from_bucket = defaultdict(list), defaultdict(list)

    def collect(self):
        for path in [*self.folder.glob("PENDING_PRINT/[!.]*"), *self.folder.glob("PROCESSED/[!.]*")]:
            self.from_folder[f"{path.parent.name}/{path.name}"].append(path.read_bytes())
            path.unlink()
        for path in self.prefix.paths():
            if not path.startswith("SEQUENCE/"):
                self.from_bucket[path].append(self.prefix.take(path))

    def lay_out(self, tray):
        for path, (content,) in self.from_folder.items():
            (tray / path).parent.mkdir(parents=True, exist_ok=True)
            (tray / path).write_bytes(content)
        return tray


@pytest.fixture
def ports(cluster, tmp_path):
    return replace(cluster, home=tmp_path)


@pytest.fixture
def receivers(ports):
    """One for each way to settle an unknown. Only the one that says so would forgive a repeat."""
    with ExitStack() as stack:
        made = {}
        for name in "asked", "honouring", "plain":
            receiver = made[name] = stack.enter_context(Receiver(honours_key=name == "honouring").serving())
            habits = cycle([COMMIT_AND_TIME_OUT, ACCEPT, ACCEPT, LOSE, *[ACCEPT] * 6])
            receiver.habit = lambda _, habits=habits: next(habits)
            add_webhook(ports, receiver, name, asks=name == "asked")
        yield made


@pytest.fixture
def printer(ports, servers, tmp_path):
    prefix = Prefix(servers.s3, tmp_path)
    set_targets(ports, bucket=prefix.target)
    return Printer(tmp_path / "out" / "yyz", prefix)


@pytest.fixture
def replicas(ports, cluster_environment, tmp_path):
    quick = {"AWBFLOW_DELIVERY_TIMEOUT_SECONDS": "2", "AWBFLOW_BATCH_PAGES": "6", "AWBFLOW_BATCH_WAIT_SECONDS": "0.5"}
    with closing(Cluster(tmp_path, cluster_environment | quick, ["render", "match", "dedup", *VICTIMS])) as made:
        made("setup")
        kill_points.install(made.db)
        for name in made.ports:
            made.start(name)
        (awbs := tmp_path / "awbs.csv").write_text("\n".join(["AWB", *SHIPMENTS]))
        made("awbs", "import", awbs, "--site", "yyz")
        eventually(lambda: all(map(made.is_ready, made.ports)))
        yield made


def settle_by_hand(replicas, ports, receiver):
    """As a person would, who can see the receiver's books."""
    waiting = "SELECT id FROM actions WHERE target = 'plain' AND done_at IS NULL AND due_at IS NULL"
    for (key,) in replicas.db.execute(waiting).fetchall():
        with ports.database.transaction() as db:
            resolve_actions.settle(
                db, "yyz", key, Result.DONE if key in keys(receiver.ledger) else Result.NOT_DELIVERED, "ann"
            )


def test_each_page_is_printed_once_and_each_effect_happens_once(ports, receivers, printer, replicas, tmp_path):
    chance, pages, sent = random.Random(6), Counter(), []

    def send(length):
        number, seed = chance.choice(SHIPMENTS), len(sent)
        sent.append(receive(ports, invoice(number, pages=length, seed=seed), f"{seed}.pdf"))
        pages.update((number, f"{seed}-{page + 1}") for page in range(length))

    send(7)  # too long for one batch
    for moment in chance.sample(list(kill_points.MOMENTS), len(kill_points.MOMENTS)):
        with kill_points.holding(replicas.db, moment) as held_up:
            send(1), send(2)
            caught = eventually(held_up, 240)
            printer.collect()
            for name in caught:
                replicas.kill_and_restart(name)
        time.sleep(chance.uniform(0, 1))
        replicas.kill_and_restart(chance.choice(VICTIMS))  # wherever it happens to be
        settle_by_hand(replicas, ports, receivers["plain"])
    replicas.wait_until_delivered(meanwhile=lambda: settle_by_hand(replicas, ports, receivers["plain"]))
    printer.collect()

    for taken in printer.from_folder, printer.from_bucket:
        assert [path for path, copies in taken.items() if len(copies) > 1] == []
    assert printer.from_bucket == printer.from_folder
    tray = printer.lay_out(tmp_path / "tray")
    assert printed(tray) == processed(tray) == pages
    numbers = sorted(set(covers(tray)))
    assert [seq for seq, _ in numbers] == list(range(1, len(numbers) + 1))
    assert sequence(printer.folder) == covers(tray)

    batches = [path.stem for path in tray.glob("PENDING_PRINT/*.pdf")]
    for name, receiver in receivers.items():
        effects = Counter(one.data.get("submission_id") or one.data["name"] for one in receiver.ledger)
        assert effects == Counter([*sent, *batches]), name
        assert_in_order(receiver.ledger)
        assert replicas.count(
            f"action_attempts JOIN actions ON id = action_id WHERE target = '{name}' AND result = 'unknown'"
        )
    assert len({key for receiver in receivers.values() for key in keys(receiver.ledger)}) == 3 * len([*sent, *batches])


def assert_in_order(ledger):
    """A document's decision comes before its batch, and a shipment's batches by their numbers."""
    decided, latest = set(), defaultdict(str)
    for message in ledger:
        decided.add(message.data.get("submission_id"))
        for shipment in message.data.get("shipments", []):
            assert {document["submission_id"] for document in shipment["documents"]} <= decided
            assert latest[shipment["awb"]] < message.data["name"]
            latest[shipment["awb"]] = message.data["name"]
