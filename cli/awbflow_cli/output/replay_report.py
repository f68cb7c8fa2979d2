"""Prints a replay's report, as text or as JSON."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from awbflow.domain.decisions import Recommendation
from awbflow.domain.replays import Mode, Result, State
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.wording import numbered
from awbflow.replays import replay_items, replay_reports, store as replays
from awbflow.replays.replay_items import Item
from awbflow.replays.replay_reports import NOTABLE
from awbflow.sites import store as sites
from awbflow_cli.options import site_options
from awbflow_cli.output.tables import print_table

_SHOWN = 20


class Report(replay_reports.Report):
    def as_json(self) -> str:
        own = {name: value for name, value in vars(self.replay).items() if name not in _INTERNAL}
        found = {
            "submissions": self.results.total(),
            "from_topic": sum(count.from_topic for count in self.counts),
            "decisions_rebuilt": sum(count.decisions for count in self.counts),
            "results": {result.value: self.results[result] for result in Result},
            "summary": [{"result": a, "what": b or None, "submissions": n} for (a, b), n in self.kinds().items()],
            "other_releases": self.releases,
        }
        plan = {{"since": "from", "until": "to"}.get(name, name): one for name, one in vars(self.replay.plan).items()}
        return msgspec.json.encode(own | plan | found).decode()

    def print(self, db: Connection, out: Path | None) -> None:
        replay, plan, site = self.replay, self.replay.plan, sites.get(db, self.replay.site)
        print(f"Replay {replay.id} ({plan.mode}, from {plan.stage}) of site {site.name} is {replay.state}.")
        print(f"Received {site.shown(plan.since)} to {site.shown(plan.until)}: {self.progress} submissions replayed.")
        if plan.mode is Mode.ORIGINAL:
            print(f"Decisions rebuilt: {sum(count.decisions for count in self.counts):,}.")
        if plan.policy or plan.calibrator:
            version, changes = self.tried(db)
            print(f"Tried, against policy {version}:", *changes, sep="\n  ")
        if kinds := self.kinds():
            print()
            print_table(("RESULT", "FILES", "WHAT"), [(a, f"{n:,}", b) for (a, b), n in kinds.items()])
        if notable := list(islice(replay_items.of(db, replay.id, NOTABLE), _SHOWN)):
            print()
            print_items(notable)
        if advice := list(self._advice(db, f"{replay.id}{site_options(DEFAULT_SITE, out)}")):
            print("", *advice, sep="\n")

    def _advice(self, db: Connection, this: str) -> Iterator[str]:
        replay, results = self.replay, self.results
        if sum(results[one] for one in NOTABLE) > _SHOWN:
            yield f"These are the first {_SHOWN}. For all: awbflow replay items {this}"
        for release in self.releases:
            yield f"Some were decided by other built-in rules. To repeat those exactly, run release {release}."
        if replay.state is State.PREVIEWED:
            yield f"Nothing has been changed yet. To correct {results[Result.DIFFERS]:,}: awbflow replay confirm {this}"
            if replay.confirmed_by:
                yield f"{replay.confirmed_by[0]} has confirmed it, and a second person must."
            elif replays.people_needed(db, replay) > 1:
                yield "The policy asks two people to confirm it."
        elif replay.state is State.PAUSED:
            yield f"To go on: awbflow replay resume {this}"
        elif replay.state is State.RUNNING:
            yield f"To follow it to its end: awbflow replay status {this} --wait"
        elif results[Result.STALE]:
            yield "The stale ones were left alone. A new corrected replay looks at them as they now stand."


_INTERNAL = ("plan", "expected", "cursor", "paced_to")


def print_items(items: Iterable[Item]) -> None:
    print_table(("SUBMISSION", "VERSION", "RESULT", "WAS", "REPLAYED", "FILE"), [*_rows(items)])


def _rows(items: Iterable[Item]) -> Iterator[tuple[str, ...]]:
    for item in items:
        for one in (findings := replay_reports.main_findings(item)):
            same = item.submission_id, str(one.version or "-"), item.result
            for change in (changes := one.page_changes):
                yield *same, str(change.was), str(change.would_be), f"{item.file} ({numbered('page', change.pages)})"
            if not changes:
                was = _outcome(one.before)
                yield *same, was, was if one.result is Result.SAME else _outcome(one.after), item.file
        if not findings:
            yield item.submission_id, "-", item.result, "-", "-", item.file


def _outcome(outcome: Recommendation | None) -> str:
    if outcome is None:
        return "-"
    if len(filings := outcome.filings) > 1 or (filings and outcome.reason):
        filed = (f"{one.awb} ({numbered('page', one.pages)})" for one in filings)
        return ", ".join(filter(None, (*filed, outcome.reason)))
    return filings[0].awb if filings else outcome.reason or outcome.status
