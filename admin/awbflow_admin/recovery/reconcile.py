"""Reconciles the database and the store after a restore of either, before any stage runs. Safe to repeat."""

from collections.abc import Iterator
from dataclasses import dataclass

from awbflow.infra.ports import Ports
from awbflow.retention import checkpoints
from awbflow_admin.recovery import adopt_originals, batch_numbers, reapply_erasures, reapply_restrictions
from awbflow_admin.recovery.adopt_originals import Adopted
from awbflow_admin.recovery.reapply_erasures import ErasuresReapplied
from awbflow_admin.recovery.salvage import Salvage


@dataclass(frozen=True)
class Reconciled:
    reerased: ErasuresReapplied
    adopted: Adopted
    reapplied: dict[str, list[str]] | None
    """None if the store has no later checkpoint."""

    @property
    def facts(self) -> dict[str, int]:
        return {"erasures": self.reerased.erasures, "holds": self.reerased.holds, "taken_in": self.adopted.taken}

    def lines(self) -> Iterator[str]:
        yield f"Erasures carried out again: {self.reerased.erasures:,}."
        if self.reerased.holds:
            yield f"Holds that stand: {self.reerased.holds:,}. Any that was lifted after the backup stands again."
        yield f"Files that had lost their record, and were taken in again: {self.adopted.taken:,}."
        if self.reapplied:
            yield from (f"{what}: {', '.join(names)}." for what, names in self.reapplied.items() if names)
            yield "Everyone must sign in again, and unused invitations have ended."

    def troubles(self, place: str) -> Iterator[str]:
        """The problems that are left to a person. `place` is the options that reach the deployment."""
        yield from self.reerased.stopped
        for site, count in sorted(self.adopted.siteless.items()):
            yield (
                f"Site {site} is newer than the database, and files of it wait in the store: {count:,}. "
                f"Create it again, then run: awbflow recover --after-restore{place}"
            )
        if self.adopted.damaged:
            yield f"Files without a record that do not open: {self.adopted.damaged:,}. See: awbflow verify{place}"
        for site in self.adopted.held_sites:
            yield (
                f"A held submission of site {site} has come back under a new id, so the whole site is now held. "
                "Find it among the recovered files and hold it, then lift the other two holds."
            )


def after_restore(ports: Ports, signing_key: str | None, salvage: Salvage, by: str) -> Reconciled:
    """Reapplies lost revocations, batch numbers and erasures, and adopts originals. Then call `checkpoints.accept`."""
    later, reapplied = checkpoints.lost(ports), None
    if later:  # before files are taken in, which goes by retention
        with ports.database.transaction() as db:
            reapplied = reapply_restrictions.run(db, later)
    # Before the erasures, which take batches' files with them.
    batch_numbers.advance(ports, [*salvage.series(), *(later.counters if later else ())])
    reerased = reapply_erasures.run(ports, signing_key)
    ports.objects.keyring.check()  # only now: an erased site's keys need not open
    return Reconciled(reerased, adopt_originals.run(ports, salvage, by), reapplied)
