"""The tables and list of problems that `awbflow status` prints."""

from collections.abc import Iterator, Sequence

from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.priorities import Priority
from awbflow.domain.topology import Enrichment
from awbflow.domain.wording import in_largest_unit
from awbflow.queue.lag import RELAY
from awbflow_admin.status import LATE_SECONDS, DeploymentStatus, SiteStatus, StageStatus
from awbflow_cli.output.tables import print_table

_LATE_SECONDS = 300
_RELAY_LATE_SECONDS = 30
_ERASURE_LATE_SECONDS = 3600
_SHEDS = {
    "tagging": "tagging, transcripts and backfills wait",
    "replay": "replays are stopped",
    "deep_reads": "replays are stopped and its deep reads are put off",
    "intake": "replays are stopped, its deep reads are put off and the API answers it 429",
}


def problems(found: DeploymentStatus, place: str = "") -> Iterator[str]:
    """A sentence for each thing that needs attention. `place` is the options that reach the embedded folder."""
    for outage in found.outages.values():
        yield outage if "awbflow " in outage else f"{outage.rstrip('.')}. See awbflow doctor{place}."
    if found.lack_of_room:
        yield f"{found.lack_of_room} Make room, or see awbflow batch clear{place}."
    for one in found.silent_transactions:
        whose = f"process {one.pid} of PostgreSQL, for {one.client or 'a local client'}"
        yield f"A transaction holds locks and has been silent for {_span(one.seconds)} ({whose}). Work may wait for it."
    if found.awaits_a_run:
        yield "Work is waiting, but no awbflow run or serve is working on this folder."
    for stage in found.stages:
        yield from _of_stage(stage)
        if stage.workers == 0 and not stage.waiting and _extras(found, stage.name):
            yield f"{stage.name} has work waiting, and no worker."
    for site in found.sites or ():
        its = f" --site {site.name}{place}"
        yield from _of_intake(site, its)
        if not found.awaits_a_run:  # which explains them all
            yield from _of_waits(site, its)
        yield from _of_targets(site, its)
        yield from _of_the_rest(site, its)


def _of_stage(stage: StageStatus) -> Iterator[str]:
    waited = stage.oldest_seconds or 0
    if pause := stage.paused:
        why = f": {pause.why}" if pause.why else "."
        yield f"{stage.name} was paused by {pause.by} at {pause.at:%Y-%m-%d %H:%M} UTC{why}"
    elif stage.waiting and stage.workers == 0:
        yield f"{stage.name} has work waiting, and no worker."
    elif stage.name == RELAY and waited > _RELAY_LATE_SECONDS:
        yield f"Events have waited {_span(waited)} to be published. Every service publishes, so look at Kafka."
    elif waited > _LATE_SECONDS and stage.name not in tuple(Enrichment):
        yield f"{stage.name} is {_span(waited)} behind."
    if stage.dead_letters:
        yield f"{stage.name} has open dead letters: see awbflow dead-letters list --stage {stage.name}."


def _of_intake(site: SiteStatus, its: str) -> Iterator[str]:
    if site.shedding in _SHEDS:
        yield f"Site {site.name} is behind, so {_SHEDS[site.shedding]}."
    if site.hot_folder_trouble:
        yield f"Site {site.name} cannot take files from its hot folder: {site.hot_folder_trouble.rstrip('.')}."
    for name in site.failing_mailboxes:
        yield f"Site {site.name} cannot take mail from {name}: see awbflow mail check {name}{its}."
    if site.list_trouble:
        yield f"Site {site.name} cannot use its list's file, so its list may be stale: see awbflow awbs status{its}."
    elif not site.has_list and (site.review or site.waiting_cases):
        yield f"Site {site.name} has no list, so nothing can be filed: see awbflow awbs import LIST{its}."


def _of_waits(site: SiteStatus, its: str) -> Iterator[str]:
    oldest = site.oldest_seconds
    if (oldest.decision or 0) > LATE_SECONDS:
        see = f"see awbflow results --status pending{its}."
        yield f"A file of site {site.name} has had no decision for {_span(oldest.decision)}: {see}"
    if oldest.screening:
        yield f"A document of site {site.name} was filed {_span(oldest.screening)} ago, and is in no batch's queue."
    if oldest.batch_overdue:
        why = f", since batching is paused: see awbflow batch resume{its}." if site.batching_paused else "."
        yield f"Pages of site {site.name} have waited {_span(oldest.batch)} for a batch{why}"
    if (oldest.build or 0) > LATE_SECONDS:
        see = f"see awbflow batch list{its}."
        yield f"A batch of site {site.name} closed {_span(oldest.build)} ago, and has not set out: {see}"


def _of_targets(site: SiteStatus, its: str) -> Iterator[str]:
    see = f"see awbflow actions list{its}."
    for name, trouble in site.unreachable_targets.items():
        accept = f" If it is the right folder, run: awbflow targets accept {name}{its}" if trouble.can_accept else ""
        yield f"Site {site.name} cannot deliver to {name}: {trouble.cause}. Deliveries wait until it is back.{accept}"
    if site.unknown_deliveries:
        yield f"Site {site.name} has deliveries whose outcome is unknown: {see}"
    if others := [name for name in site.failing_targets if name not in site.unreachable_targets]:
        yield f"Site {site.name} cannot deliver to {', '.join(others)}: {see}"
    elif site.unreachable_targets:
        return
    elif site.failing_deliveries:
        yield f"Site {site.name} has deliveries that fail: {see}"
    elif site.oldest_delivery_seconds > LATE_SECONDS:
        yield f"A delivery of site {site.name} has waited {_span(site.oldest_delivery_seconds)}: {see}"


def _of_the_rest(site: SiteStatus, its: str) -> Iterator[str]:
    if site.failing_notifications:
        yield f"Site {site.name} cannot mail its notifications: see awbflow notifications show{its}."
    if site.paperless_failing.get("in"):
        yield f"Site {site.name} keeps failing to fetch from paperless: see awbflow paperless list{its}."
    if site.paperless_failing.get("out") and PAPERLESS not in site.failing_targets:
        yield f"Site {site.name} keeps failing to update paperless: see awbflow actions list{its}."
    if site.tagging_outage:
        yield f"Tagging waits at site {site.name}. {site.tagging_outage}"
    if site.oldest_erasure_seconds > _ERASURE_LATE_SECONDS:
        how = f"see awbflow erasures resume{its}."
        yield f"An erasure of site {site.name} has been unfinished for {_span(site.oldest_erasure_seconds)}: {how}"


def show(found: DeploymentStatus, wrong: Sequence[str]) -> None:
    stages = [
        (
            one.name,
            one.waiting,
            one.waiting_by_priority.get(Priority.URGENT),
            one.waiting_by_priority.get(Priority.BULK),
            _span(one.oldest_seconds),
            one.workers,
            one.dead_letters,
            "yes" if one.paused else "?" if found.sites is None else "-",
        )
        for one in found.stages
    ]
    if stages:
        print_table(("STAGE", "WAITING", "URGENT", "BULK", "OLDEST", "WORKERS", "DEAD-LETTERS", "PAUSED"), stages)
    sites = [
        (
            one.name,
            one.waiting,
            one.shedding,
            one.deferred_reads,
            one.review,
            _span(one.oldest_review_seconds),
            one.waiting_cases,
            one.deliveries,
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
    for extra in Enrichment:
        if waiting := _extras(found, extra):
            print(f"Documents waiting for {extra}: {waiting}.")
    if erasures := sum(one.erasures for one in found.sites or ()):
        print(f"Erasures under way: {erasures}.")
    if found.running is not None:
        print("awbflow is working on this folder." if found.running else "awbflow is not running on this folder.")
    if found.outages.keys() & {"bus", "database"}:
        print("More may be waiting than is shown.")
    print(*([f"! {one}" for one in wrong] or ["All is well."]), sep="\n")


def _extras(found: DeploymentStatus, stage: str) -> int:
    return sum(site.extras.get(stage, 0) for site in found.sites or ())


def _span(seconds: float | None) -> str:
    return "{}{}".format(*in_largest_unit(seconds, "dhms")) if seconds else "-"
