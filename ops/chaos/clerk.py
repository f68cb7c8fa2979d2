"""What a person at the station does with the API and the command line."""

import json
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import httpx
from prometheus_client.parser import text_string_to_metric_families

from devstack.errors import StackError
from devstack.server import START_SECONDS
from ops.chaos.fleet import Fleet
from ops.chaos.records import MAIL_TEXT, PROVISIONAL, DeadLetter, Decision, Records, Replayed, Result, SentFile
from ops.chaos.sender import TRY_LATER
from ops.chaos.sites import Site

_ALL = "100000"
_DECIDED = ("matched", "needs_review", "rejected")
_LONGEST_THOUGHT_SECONDS = 8  # so that some decisions come before the file is printed, some during and some after


class Clerk:
    def __init__(self, sites: list[Site], fleet: Fleet, http: httpx.Client, books: Records) -> None:
        self.settled = 0
        self.decided: set[str] = set()
        """The names of files."""
        self._books = books
        self._decide_at: dict[str, float] = {}
        self._replays: list[str] = []
        self._sites, self._fleet, self._http = {site.name: site for site in sites}, fleet, http

    def results(self) -> list[Result]:
        return [result for site in self._sites.values() for result in self._results_of(site)]

    def results_with_verdicts(self) -> list[Result]:
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(self._with_verdicts, self.results()))

    @property
    def undecided(self) -> list[SentFile]:
        """The files that wait for a person."""
        return [one for one in self._books.acknowledged if one.ruled is not None and one.name not in self.decided]

    def decide(self, versions: dict[str, int]) -> None:
        """Settles, refiles or rejects each file that is to be, a while after the system's decision has been heard."""
        ids = dict(self._books.receipts)
        for paper in self.undecided:
            if version := versions.get(ids[paper.name]):
                seconds = random.Random(paper.name).random() ** 2 * _LONGEST_THOUGHT_SECONDS
                if self._decide_at.setdefault(paper.name, time.monotonic() + seconds) <= time.monotonic():
                    self._decide(paper, ids[paper.name], version)

    def start_replay(self) -> None:
        """Of all that has been received, to check that each decision follows from what it recorded."""
        final = (one for one in self.results() if one.status in _DECIDED and one.reason != PROVISIONAL)
        self._books.to_replay = {one.id for one in final}
        started = self._fleet.command("replay", "start", "--mode=original", "--from=1d", "--no-wait", "--json")
        self._replays = [str(json.loads(line)["id"]) for line in started.splitlines()]

    def replays_left(self) -> int:
        return sum(one["state"] != "done" for one in self._lines("replay", "list"))

    def replayed(self) -> list[Replayed]:
        results = [f"--result={one}" for one in ("same", "differs", "error", "skipped", "corrected", "stale")]
        items = (item for replay in self._replays for item in self._lines("replay", "items", replay, *results))
        return [Replayed(item["submission_id"], item["result"]) for item in items]

    def letters(self) -> list[DeadLetter]:
        listed = self._lines("dead-letters", "list", "--all")
        return [DeadLetter(one["stage"], one["topic"], one["reason"]) for one in listed]

    def settle_unknown(self) -> None:
        """By the receiver's own books. In an outage it has to wait for the next look."""
        with suppress(httpx.TransportError, StackError):
            for site in self._alarmed():
                unknown = self._lines("actions", "list", "--state", "unknown", "--site", site.name)
                waiting = {action["id"] for action in unknown if action["due_at"] is None}
                arrived = {message.key for message in list(site.receiver.ledger)}
                for ids, word in (waiting & arrived, "--delivered"), (waiting - arrived, "--not-delivered"):
                    if ids:
                        self._fleet.command("actions", "settle", *ids, word, "--site", site.name)
                        self.settled += len(ids)

    def _decide(self, paper: SentFile, submission: str, version: int) -> None:
        """One try. A conflict may mean that an earlier one was carried out, which is for the ledger to say."""
        filings = [{"awb": paper.ruled[-1].awb}] if paper.ruled else []
        body = {"supersedes": version, "filings": filings, "why": "as the shipper asked"}
        if address := self._fleet.address("ingress"):
            with suppress(httpx.TransportError):
                url = f"{address}/v1/submissions/{submission}/decision"
                answer = self._http.post(url, json=body, headers=self._sites[paper.site].headers)
                if answer.status_code not in TRY_LATER:
                    self.decided.add(paper.name)
                if answer.status_code not in (HTTPStatus.OK, HTTPStatus.CONFLICT, *TRY_LATER):
                    self._fleet.mishaps.append(f"deciding {paper.name} gave {answer.status_code}: {answer.text}")

    def _with_verdicts(self, result: Result) -> Result:
        verdicts = []
        for one in self._get(self._sites[result.site], f"/v1/submissions/{result.id}/lineage")["decisions"]:
            awbs = tuple(filing["awb"] for filing in one["filings"])
            verdicts.append(Decision(one["version"], one["status"], one["reason"], awbs, one["decided_by"] != "system"))
        return replace(result, verdicts=tuple(verdicts))

    def _alarmed(self) -> list[Site]:
        if not (address := self._fleet.address("action-outbox")):
            return []
        lines = self._http.get(f"{address}/metrics").text.splitlines()
        gauge = "\n".join(line for line in lines if line.startswith("awbflow_unknown_actions"))
        samples = (sample for family in text_string_to_metric_families(gauge) for sample in family.samples)
        sites = (self._sites[sample.labels["site"]] for sample in samples if sample.value)
        return [site for site in sites if not site.can_be_asked]

    def _results_of(self, site: Site) -> Iterator[Result]:
        """Every mail's text has the same name, so the mail's is put before it."""
        items = {one["id"]: one for one in self._search(site)}
        for one in items.values():
            name = f"{items[one['parent']]['file']}/{MAIL_TEXT}" if one["file"] == MAIL_TEXT else one["file"]
            is_held = 0 < len(one["duplicate_pages"]) == one["pages"]
            yield Result(site.name, name, one["id"], one["status"], one["reason"], one["awb"], is_held)

    def _search(self, site: Site) -> Iterator[Any]:
        options = {"limit": "500"}
        while True:
            page = self._get(site, "/v1/submissions", **options)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            options["cursor"] = page["next_cursor"]

    def _get(self, site: Site, path: str, **options: str) -> Any:
        """Ingress may be starting again after a crash, which the ledger should live to report."""
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            if address := self._fleet.address("ingress"):
                with suppress(httpx.TransportError):
                    answer = self._http.get(f"{address}{path}", params=options, headers=site.headers)
                    if answer.status_code not in TRY_LATER:
                        return answer.raise_for_status().json()
            time.sleep(1)
        raise StackError(f"The API did not answer {path} within {START_SECONDS} seconds.")

    def _lines(self, *command: str) -> list[Any]:
        return [json.loads(line) for line in self._fleet.command(*command, "--json", "--limit", _ALL).splitlines()]
