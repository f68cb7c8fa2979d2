"""Injects the scheduled faults. Services come back in the background, so their faults overlap the next."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from math import ceil
from signal import Signals

from devstack import network
from devstack.ports import HERE, Host
from devstack.server import Server
from ops.chaos import junk, timing
from ops.chaos.clerk import Clerk
from ops.chaos.fleet import REPLAY, Fleet, Replica
from ops.chaos.progress import Progress
from ops.chaos.records import Records
from ops.chaos.schedule import Fault, FaultType, InjectedFault
from ops.chaos.sender import Sender

_MOST_AWAY = 3
_LASTING = (FaultType.OUTAGE, FaultType.FREEZE, FaultType.PARTITION)
# A replica may take a minute to be given up on. Then what waited has yet to pass through every stage.
_TAKEOVER_SECONDS = 120


@dataclass
class FaultInjector:
    servers: dict[str, Server]
    hosts: Mapping[str, Host]
    fleet: Fleet
    sender: Sender
    clerk: Clerk
    progress: Progress
    books: Records
    background: Executor
    chance: random.Random
    say: Callable[[str], None]
    struck: list[InjectedFault] = field(default_factory=list)
    recoveries: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Seconds from a server's return until half of the waiting documents were decided."""
    takeovers: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Seconds from a fault until all that was waiting had been printed, while it still lasted."""
    frozen_in_transaction: int = 0

    def inject(self, faults: list[Fault], submissions: int) -> None:
        for fault, following in zip(faults, [*(one.after for one in faults[1:]), submissions], strict=True):
            self._inject(fault, following)
        self.sender.allowed = submissions
        self.progress.wait(lambda: not self._away(), "the services to come back")

    def _inject(self, fault: Fault, following: int) -> None:
        """Files are released only once the victim is there to be struck, and some arrive just as it is."""
        wait, sender = self.progress.wait, self.sender
        # A replica cannot start on a host that is cut off, or take over before it has started.
        most = 1 if fault.needs_takeover or fault.blow is FaultType.PARTITION else _MOST_AWAY
        wait(lambda: len(away := self._away()) < most and not {*away} & {*fault.victims}, "a service to start")
        self._send_up_to(fault.after)
        if fault.blow in (FaultType.SIGKILL, FaultType.SIGTERM):
            timing.wait_until_busy(self.fleet.variables["AWBFLOW_DATABASE_URL"], fault.victims[0])
        while not self.progress.in_flight and sender.allowed < following:
            self._send_up_to(sender.allowed + 1)
        sender.allowed = max(sender.allowed, (fault.after + following + 1) // 2)
        if fault.blow in _LASTING or fault.victims == ("ingress",):
            time.sleep(fault.delay)
        self.struck.append(InjectedFault(fault, in_flight := self.progress.in_flight))
        victims = f" {' and '.join(fault.victims)}" if fault.kind == fault.blow and fault.victims else ""
        self.say(f"{sender.answered:>5} sent, {in_flight:>3} in flight: {fault.kind}{victims}")
        if fault.needs_takeover:
            self._until_takeover(fault, following)
        elif fault.blow is FaultType.FREEZE and fault.victims[0] not in self.servers:
            thaw = ExitStack()
            thaw.enter_context(self._lasting(fault))
            self.progress.chores.append(self.background.submit(_close_after, thaw, fault.seconds))
        elif fault.blow in _LASTING:
            self._for_a_while(fault)
        elif fault.blow is FaultType.JUNK:
            junk.Topics(self.fleet.variables).produce(made := junk.draw(self.chance))
            self.books.junk += made
        elif fault.blow is FaultType.REPLAY:
            self._replay()
        else:
            for service in fault.victims:
                self._strike(fault.blow, service)

    def _send_up_to(self, files: int) -> None:
        self.sender.allowed = max(self.sender.allowed, files)
        self.progress.wait(lambda: self.sender.answered >= files, "files to be taken")

    def _until_takeover(self, fault: Fault, following: int) -> None:
        """Keeps the fault up until the pages that were on their way, and those sent just after, have been printed."""
        with self._lasting(fault):
            began, sender, progress = time.monotonic(), self.sender, self.progress
            soon = min(sender.allowed, sender.answered + 10)
            sender.allowed = max(sender.allowed, following)

            def is_late() -> bool:
                return time.monotonic() - began > _TAKEOVER_SECONDS

            progress.wait(lambda: sender.answered >= soon or is_late(), "files to be taken")
            owed = progress.unprinted()
            progress.wait(lambda: not owed & progress.unprinted() or is_late(), "a takeover", look_seconds=1)
            self.takeovers[fault.blow].append(seconds := time.monotonic() - began)
            self.say(f"{sender.answered:>5} sent: it ends after {seconds:.0f} s")
            if is_late():
                left = sorted(sheet.mark for _, sheet in owed & progress.unprinted())
                self.fleet.mishaps.append(f"no takeover in {_TAKEOVER_SECONDS} s of the {fault.kind}: pages {left}")

    def _for_a_while(self, fault: Fault) -> None:
        with self._lasting(fault):
            time.sleep(fault.seconds)
        back, progress = time.monotonic(), self.progress
        if waiting := progress.in_flight:
            enough = progress.decided + ceil(waiting / 2)
            progress.wait(lambda: progress.decided >= enough, f"work to go on after the {fault.kind}")
            name = "partition" if fault.blow is FaultType.PARTITION else fault.victims[0]
            self.recoveries[name].append(time.monotonic() - back)

    @contextmanager
    def _lasting(self, fault: Fault) -> Iterator[None]:
        """An outage, freeze or partition, for as long as the block runs."""
        name, *far_side = fault.victims
        with ExitStack() as ending:
            if server := self.servers.get(name):
                ending.push(lambda error, *_: None if error else self.progress.wait(server.answers, name, 0.5))
            ending.callback(self.fleet.unhealthy.difference_update, out := set[Replica]())
            if fault.blow is FaultType.PARTITION:
                host = self.hosts[name]
                others = {self.hosts[one] for one in far_side} or {HERE, *self.hosts.values()} - {host}
                ending.enter_context(network.partitioned(host, others))
                out.update(replica for replica in self.fleet.replicas if replica.host == host and not far_side)
            elif server and fault.blow is FaultType.FREEZE:
                ending.enter_context(server.frozen())
            elif server:
                server.kill()
                ending.callback(server.start)
            else:
                replica = self.chance.choice([one for one in self.fleet.of(name) if one.is_wanted])
                ending.enter_context(replica.turn)
                out.add(replica)
                if fault.blow is FaultType.FREEZE:
                    frozen = timing.frozen_in_transaction(self.fleet.variables["AWBFLOW_DATABASE_URL"], replica)
                    self.frozen_in_transaction += ending.enter_context(frozen)
                else:
                    self.fleet.end(replica, Signals.SIGKILL)
                    ending.callback(replica.start)
            self.fleet.unhealthy |= out
            yield

    def _replay(self) -> None:
        """In a full run its lane has two replicas, and one is killed as soon as they are at work."""
        self.clerk.start_replay()
        for _ in range(2 if self.hosts else 1):
            self._strike(FaultType.SCALE_UP, REPLAY)
        if self.hosts:
            self.progress.wait(lambda: REPLAY not in self._away(), "the replay lane to start")
            time.sleep(2)
            self._strike(FaultType.SIGKILL, REPLAY)

    def _strike(self, blow: FaultType, service: str) -> None:
        """Scaling takes the last replicas, so that each host keeps one."""
        wanted = [replica for replica in self.fleet.of(service) if replica.is_wanted]
        if blow is FaultType.SCALE_UP:
            replica = self.fleet.of(service)[len(wanted)]
        else:
            replica = wanted[-1] if blow is FaultType.SCALE_DOWN else self.chance.choice(wanted)
        replica.turn.acquire()
        replica.is_wanted = blow is not FaultType.SCALE_DOWN
        signal = Signals.SIGKILL if blow is FaultType.SIGKILL else Signals.SIGTERM
        self.progress.chores.append(self.background.submit(self._replace, replica, signal))

    def _replace(self, replica: Replica, signal: Signals) -> None:
        try:
            if replica.is_serving:
                self.fleet.end(replica, signal)
            if replica.is_wanted:
                replica.start()
        finally:
            replica.turn.release()

    def _away(self) -> list[str]:
        return [replica.service for replica in self.fleet.replicas if replica.turn.locked()]


def _close_after(stack: ExitStack, seconds: float) -> None:
    with stack:
        time.sleep(seconds)
