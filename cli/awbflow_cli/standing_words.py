"""What `awbflow status` says."""

from collections.abc import Iterator, Sequence

from awbflow.domain.flow import Extra
from awbflow.domain.paperless import PAPERLESS
from awbflow.lag import RELAY
from awbflow_cli.standing import SiteStanding, StageStanding, Standing
from awbflow_cli.tables import print_table

_LATE_SECONDS = 300
_RELAY_LATE_SECONDS = 30
_DELIVERY_LATE_SECONDS = 900
_ERASURE_LATE_SECONDS = 3600
_SHEDS = {
    "tagging": "tagging, transcripts and backfills wait",
    "replay": "replays are stopped",
    "deep_reads": "replays are stopped and its deep reads are put off",
    "intake": "replays are stopped, its deep reads are put off and the API answers it 429",
}


def problems(found: Standing) -> Iterator[str]:
    for outage in found.outages.values():
        yield f"{outage.rstrip('.')}. See awbflow doctor."
    if found.running is False and any(stage.waiting for stage in found.stages):
        yield "Work is waiting, but no awbflow run or serve is working on this folder."
    for stage in found.stages:
        yield from _of_stage(stage)
        if stage.workers == 0 and not stage.waiting and _extras(found, stage.name):
            yield f"{stage.name} has work waiting, and no worker."
    for site in found.sites or ():
        yield from _of_site(site)


def _of_stage(stage: StageStanding) -> Iterator[str]:
    waited = stage.oldest_seconds or 0
    if pause := stage.paused:
        why = f": {pause.why}" if pause.why else "."
        yield f"{stage.name} was paused by {pause.by} at {pause.at:%Y-%m-%d %H:%M} UTC{why}"
    elif stage.waiting and stage.workers == 0:
        yield f"{stage.name} has work waiting, and no worker."
    elif stage.name == RELAY and waited > _RELAY_LATE_SECONDS:
        yield f"Events have waited {_span(waited)} for the relay, which action-outbox runs."
    elif waited > _LATE_SECONDS and stage.name not in tuple(Extra):
        yield f"{stage.name} is {_span(waited)} behind."
    if stage.dead_letters:
        yield f"{stage.name} has open dead letters: see awbflow dead-letters list --stage {stage.name}."


def _of_site(site: SiteStanding) -> Iterator[str]:
    see = f"see awbflow actions list --site {site.name}."
    if site.shedding in _SHEDS:
        yield f"Site {site.name} is behind, so {_SHEDS[site.shedding]}."
    if site.unknown_deliveries:
        yield f"Site {site.name} has deliveries whose outcome is unknown: {see}"
    if site.failing_targets:
        yield f"Site {site.name} cannot deliver to {', '.join(site.failing_targets)}: {see}"
    elif site.oldest_delivery_seconds > _DELIVERY_LATE_SECONDS:
        yield f"A delivery of site {site.name} has waited {_span(site.oldest_delivery_seconds)}: {see}"
    if site.paperless_failing.get("in"):
        yield f"Site {site.name} keeps failing to fetch from paperless: see awbflow paperless list --site {site.name}."
    if site.paperless_failing.get("out") and PAPERLESS not in site.failing_targets:
        yield f"Site {site.name} keeps failing to update paperless: {see}"
    if site.tagging_outage:
        yield f"Tagging waits at site {site.name}. {site.tagging_outage}"
    if site.oldest_erasure_seconds > _ERASURE_LATE_SECONDS:
        how = f"see awbflow erasures resume --site {site.name}."
        yield f"An erasure of site {site.name} has been unfinished for {_span(site.oldest_erasure_seconds)}: {how}"


def show(found: Standing, wrong: Sequence[str]) -> None:
    stages = [
        (
            one.name,
            _count(one.waiting),
            _span(one.oldest_seconds),
            _count(one.workers),
            _count(one.dead_letters),
            "yes" if one.paused else "?" if found.sites is None else "-",
        )
        for one in found.stages
    ]
    print_table(("STAGE", "WAITING", "OLDEST", "WORKERS", "DEAD-LETTERS", "PAUSED"), stages)
    sites = [
        (
            one.name,
            _count(one.waiting),
            one.shedding,
            _count(one.deferred_reads),
            _count(one.review),
            _span(one.oldest_review_seconds),
            _count(one.waiting_cases),
            _count(one.deliveries),
            _span(one.oldest_delivery_seconds),
        )
        for one in found.sites or ()
    ]
    if sites:
        print()
        cases, deliveries = ("REVIEW", "OLDEST-CASE", "WAITING-CASES"), ("DELIVERIES", "OLDEST-DELIVERY")
        print_table(("SITE", "WAITING", "SHEDDING", "DEFERRED", *cases, *deliveries), sites)
    print()
    if found.replays_running:
        print(f"Replays running: {found.replays_running}.")
    for extra in Extra:
        if waiting := _extras(found, extra):
            print(f"Documents waiting for {extra}: {waiting}.")
    if erasures := sum(one.erasures for one in found.sites or ()):
        print(f"Erasures under way: {erasures}.")
    if found.running is not None:
        print("awbflow is working on this folder." if found.running else "awbflow is not running on this folder.")
    if found.outages.keys() & {"bus", "database"}:
        print("More may be waiting than is shown.")
    print(*([f"! {one}" for one in wrong] or ["All is well."]), sep="\n")


def _extras(found: Standing, stage: str) -> int:
    return sum(site.extras.get(stage, 0) for site in found.sites or ())


def _count(number: int | None) -> str:
    return "-" if number is None else str(number)


def _span(seconds: float | None) -> str:
    if not seconds:
        return "-"
    size, unit = next((one for one in ((86400, "d"), (3600, "h"), (60, "m")) if seconds >= 2 * one[0]), (1, "s"))
    return f"{seconds // size:.0f}{unit}"
