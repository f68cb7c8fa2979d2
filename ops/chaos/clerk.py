"""What a person at the station does with the API and the command line."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx
from prometheus_client.parser import text_string_to_metric_families

from devstack.errors import StackError
from devstack.server import START_SECONDS
from ops.chaos.fleet import Fleet
from ops.chaos.records import DeadLetter, Decision, Result
from ops.chaos.sender import TRY_LATER
from ops.chaos.sites import Site

_ALL = "100000"


class Clerk:
    def __init__(self, sites: list[Site], fleet: Fleet, http: httpx.Client) -> None:
        self.settled = 0
        self._sites, self._fleet, self._http = {site.name: site for site in sites}, fleet, http

    def results(self) -> list[Result]:
        return [result for site in self._sites.values() for result in self._results_of(site)]

    def with_verdicts(self, result: Result) -> Result:
        decisions = self._get(self._sites[result.site], f"/v1/submissions/{result.id}/lineage")["decisions"]
        verdicts = (
            Decision(one["version"], one["status"], one["reason"], tuple(filing["awb"] for filing in one["filings"]))
            for one in decisions
        )
        return replace(result, verdicts=tuple(verdicts))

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

    def _alarmed(self) -> list[Site]:
        if not (address := self._fleet.address("action-outbox")):
            return []
        lines = self._http.get(f"{address}/metrics").text.splitlines()
        gauge = "\n".join(line for line in lines if line.startswith("awbflow_unknown_actions"))
        samples = (sample for family in text_string_to_metric_families(gauge) for sample in family.samples)
        sites = (self._sites[sample.labels["site"]] for sample in samples if sample.value)
        return [site for site in sites if not site.can_be_asked]

    def _results_of(self, site: Site) -> Iterator[Result]:
        options = {"limit": "500"}
        while True:
            page = self._get(site, "/v1/submissions", **options)
            for one in page["items"]:
                is_held = 0 < len(one["duplicate_pages"]) == one["pages"]
                yield Result(site.name, one["file"], one["id"], one["status"], one["reason"], one["awb"], is_held)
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
