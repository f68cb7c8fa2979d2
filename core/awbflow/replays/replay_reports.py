"""What a replay has found, in sum."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from awbflow.domain.replays import Finding, Mode, Result, State
from awbflow.replays import replay_items, store as replays
from awbflow.replays.replay_items import Count, Item
from awbflow.replays.store import Replay
from awbflow.sites import policies, policy_toml

NOTABLE = (Result.ERROR, Result.DIFFERS, Result.CORRECTED, Result.STALE)


@dataclass(frozen=True)
class Report:
    replay: Replay
    counts: list[Count]

    @classmethod
    def of(cls, db: Connection, replay_id: int) -> Self:
        return cls(replays.get(db, replay_id), replay_items.counts(db, replay_id))

    @property
    def results(self) -> Counter[Result]:
        """The count of each result. Submissions that are yet to be found count as waiting."""
        results = Counter[Result]()
        for count in self.counts:
            results[count.result] += count.submissions
        results[Result.WAITING] += max(0, self.replay.expected - results.total())
        return results

    @property
    def progress(self) -> str:
        results = self.results
        return f"{results.total() - results[Result.WAITING] - results[Result.UNDER_WAY]:,} of {results.total():,}"

    @property
    def releases(self) -> list[str]:
        return sorted({count.release for count in self.counts if count.release})

    @property
    def is_clean(self) -> bool:
        """Whether it ended with no fault. A difference is a fault only in an original replay."""
        results, replay = self.results, self.replay
        is_faulty = results[Result.ERROR] or (replay.plan.mode is Mode.ORIGINAL and results[Result.DIFFERS])
        return replay.state in (State.DONE, State.PREVIEWED) and not is_faulty

    def kinds(self) -> Counter[tuple[Result, str]]:
        kinds = Counter[tuple[Result, str]]()
        for count in self.counts:
            kinds[count.result, count.summary or ""] += count.submissions
        return kinds

    def tried(self, db: Connection) -> tuple[int, list[str]]:
        """The policy version that a what-if departs from, and how."""
        replay, plan = self.replay, self.replay.plan
        last = policies.in_force(db, replay.site, plan.until, replay.started_at)
        changes = list(policy_toml.differences(last.policy, plan.policy_instead_of(last.policy)))
        return last.version, changes or ["no change"]


def main_findings(item: Item) -> Sequence[Finding]:
    """Of its decisions, those that gave it its result."""
    return [one for one in item.findings or () if one.result is item.result] or item.findings or ()
