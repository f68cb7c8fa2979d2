"""The text that commands print about a shipment list."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.domain.wording import counted, formats_in_words, in_largest_unit
from awbflow.lists.list_import import ListState
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import Entry, ListChange
from awbflow_admin.actor import warn
from awbflow_cli.options import site_options


def report(verdict: ListChange | Refusal, site: str, out: Path | None) -> None:
    if isinstance(verdict, Refusal):
        raise Refused(refusal(verdict, site, out))
    for warning in verdict.warnings:
        warn(warning)
    changes = f"+{verdict.added:,}, -{verdict.removed:,}"
    if verdict.changed:
        changes += f", {verdict.changed:,} with a new priority, cut-off, reference or master"
    print(f"List version {verdict.version} of {site}: {counted(verdict.numbers, 'number')} ({changes}).")
    if verdict.formats and verdict.formats != DEFAULT_FORMATS:
        print(_formats(verdict.formats))


def refusal(refused: Refusal, site: str, out: Path | None) -> str:
    if not refused.confirm_id:
        return refused.why
    return f"{refused.why} If that is right: awbflow awbs confirm {refused.confirm_id}{site_options(site, out)}"


def state(found: ListState, site: Site, out: Path | None) -> Iterator[str]:
    if found.age_seconds is None:
        yield f"Site {site.name} has no list yet."
    else:
        yield f"List version {found.version} of {site.name}: {counted(found.numbers, 'number')}."
        age = counted(*in_largest_unit(found.age_seconds, ("day", "hour", "minute", "second")))
        yield f"Changed {age} ago. Source: {found.source}."
        yield _formats(found.formats or DEFAULT_FORMATS)
    yield from (
        f"  {warning}" for warning in found.warnings if warning != (found.last_refusal and found.last_refusal.why)
    )
    if found.watched:
        yield f"Watching {found.watched.path}" + (", which is not wholly in force." if found.watched.trouble else ".")
        if found.watched.trouble and not (found.last_refusal and found.last_refusal.why == found.watched.trouble):
            yield f"  {found.watched.trouble}"
    if last := found.last_refusal:
        yield f"Last refusal, at {time(last.refused_at, site)} ({last.source.way}):"
        yield f"  {refusal(last, site.name, out)}"


def entry(awb: str, found: Entry | None, site: Site, grace: timedelta) -> str:
    if not found:
        return f"{awb}  has never been listed."
    masters = f" Master: {', '.join(found.masters)}." * bool(found.masters)
    return _stay(awb, found, site, grace) + masters + f" Houses: {', '.join(found.houses)}." * bool(found.houses)


def _stay(awb: str, found: Entry, site: Site, grace: timedelta) -> str:
    since = f"{time(found.added_at, site)} (version {found.added_in})"
    if found.removed_at:
        end = found.removed_at + grace
        still = f" Exact reads match until {time(end, site)}." if end > now() else ""
        if found.removed_by_hand:
            still = " It was removed by hand, and matches nothing."
        return f"{awb}  was listed from {since} to {time(found.removed_at, site)} (version {found.removed_in}).{still}"
    notes = ", added by hand" * found.by_hand + ", priority" * found.priority
    return f"{awb}  is listed since {since}{notes}" + (
        f", cut-off {time(found.cut_off, site)}." if found.cut_off else "."
    )


def _formats(names: Sequence[str]) -> str:
    return f"Formats found: {formats_in_words(names)}."


def time(at: datetime, site: Site) -> str:
    return f"{site.local(at):%Y-%m-%d %H:%M %Z}"
