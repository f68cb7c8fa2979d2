"""Injects the scheduled faults. Services come back in the background, so their faults overlap the next."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from math import ceil
from signal import Signals

from devstack.server import Server
from ops.chaos import junk, timing
from ops.chaos.fleet import Fleet, Replica
from ops.chaos.progress import Progress
from ops.chaos.records import Records
from ops.chaos.schedule import Fault, FaultType, InjectedFault
from ops.chaos.sender import Sender

_MOST_AWAY = 3


@dataclass
class FaultInjector:
    servers: dict[str, Server]
    fleet: Fleet
    sender: Sender
    progress: Progress
    books: Records
    background: Executor
    chance: random.Random
    say: Callable[[str], None]
    struck: list[InjectedFault] = field(default_factory=list)
    recoveries: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Seconds from a server's return until half of the waiting documents were decided."""

    def inject(self, faults: list[Fault], submissions: int) -> None:
        for fault, following in zip(faults, [*(one.after for one in faults[1:]), submissions], strict=True):
            self._inject(fault, following)
        self.sender.allowed = submissions
        self.progress.wait(lambda: not self._away(), "the services to come back")

    def _inject(self, fault: Fault, following: int) -> None:
        """Files are released only once the victim is there to be struck, and some arrive just as it is."""
        wait, sender = self.progress.wait, self.sender
        wait(lambda: len(away := self._away()) < _MOST_AWAY and not {*away} & {*fault.victims}, "a service to start")
        self._send_up_to(fault.after)
        if fault.blow in (FaultType.SIGKILL, FaultType.SIGTERM):
            timing.wait_until_busy(self.fleet.variables["AWBFLOW_DATABASE_URL"], fault.victims[0])
        while not self.progress.in_flight and sender.allowed < following:
            self._send_up_to(sender.allowed + 1)
        sender.allowed = max(sender.allowed, (fault.after + following + 1) // 2)
        if fault.blow is FaultType.OUTAGE or fault.victims == ("ingress",):
            time.sleep(fault.delay)
        self.struck.append(InjectedFault(fault, in_flight := self.progress.in_flight))
        victims = f" {' and '.join(fault.victims)}" if fault.kind == fault.blow and fault.victims else ""
        self.say(f"{sender.answered:>5} sent, {in_flight:>3} in flight: {fault.kind}{victims}")
        match fault.blow:
            case FaultType.OUTAGE:
                self._outage(self.servers[fault.victims[0]], fault.seconds)
            case FaultType.JUNK:
                junk.Topics(self.fleet.variables).produce(made := junk.draw(self.chance))
                self.books.junk += made
            case _:
                for service in fault.victims:
                    self._strike(fault.blow, service)

    def _send_up_to(self, files: int) -> None:
        self.sender.allowed = max(self.sender.allowed, files)
        self.progress.wait(lambda: self.sender.answered >= files, "files to be taken")

    def _outage(self, server: Server, seconds: float) -> None:
        server.kill()
        try:
            time.sleep(seconds)
        finally:
            server.start()
        back, progress = time.monotonic(), self.progress
        if waiting := progress.in_flight:
            enough = progress.decided + ceil(waiting / 2)
            progress.wait(lambda: progress.decided >= enough, f"work to go on after the outage of {server.name}")
            self.recoveries[server.name].append(time.monotonic() - back)

    def _strike(self, blow: FaultType, service: str) -> None:
        fitting = [replica for replica in self.fleet.of(service) if replica.is_wanted != (blow is FaultType.SCALE_UP)]
        replica = self.chance.choice(fitting)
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
