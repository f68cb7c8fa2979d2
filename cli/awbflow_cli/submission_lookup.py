"""Finds the submission that a command means by an id or a file's name. Many files can have one name."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from awbflow.decisions import results
from awbflow.decisions.results import Result
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.retention import Extent, Subject
from awbflow.retention import awb_input
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_admin.actor import warn
from awbflow_cli.output.tables import table_lines

Predicate = Callable[[Result], bool]

_MOST_SHOWN = 10
_IDS_A_QUERY = 500


def is_open(result: Result) -> bool:
    return result.status in HELD


def to_show(db: Connection, site: str, id_or_name: str) -> str:
    """The id to use for a command that changes nothing: the newest open case, or else the newest file."""
    first, *others = found = _matching(db, site, id_or_name, is_open)
    if others:
        warn(_listing(db, found, "Showing the first" if is_open(first) else "Showing the newest"))
    return first.id


def to_change(db: Connection, site: str, id_or_name: str, waits: Predicate) -> str:
    """The only one of that name, or the only one that `waits` for this command. Otherwise refuses, and lists them."""
    first, *others = found = _matching(db, site, id_or_name, waits)
    if others:
        if not waits(first) or waits(others[0]):
            raise _ambiguous(db, found)
        warn(_listing(db, found, "Only the first waits for this, so that one is taken"))
    return first.id


def only(db: Connection, site: str, id_or_name: str) -> str:
    """The id of the only match, or else refuses. For a command that could mean a file in any state, such as erase."""
    first, *others = found = _matching(db, site, id_or_name, is_open)
    if others:
        raise _ambiguous(db, found)
    return first.id


def subject(db: Connection, site: str, submission: str | None, shipment: str | None, whole_site: bool) -> Subject:
    """The subject of a hold or an erasure: one submission, a shipment's, or the whole site's."""
    if (submission is not None) + (shipment is not None) + whole_site != 1:
        raise Refused("Give one of --submission, --shipment and --whole-site.")
    sites.get(db, site)
    if shipment is not None:
        return awb_input.subject(db, site, shipment)
    if submission is None:
        return Subject(site, Extent.SITE, site)
    return Subject(site, Extent.SUBMISSION, only(db, site, submission))


def _matching(db: Connection, site: str, id_or_name: str, wanted: Predicate) -> list[Result]:
    """The submissions with that id or name: the wanted ones first, and otherwise newest first."""
    sites.get(db, site)
    is_id = submissions.exists(db, site, id_or_name)
    if not (ids := [id_or_name] if is_id else submissions.ids_named(db, site, base_name(id_or_name))):
        raise Refused(
            f"Site {site} has no submission with that id or file name: see awbflow results --awb or --status."
        )
    parts = (results.several(db, site, ids[at : at + _IDS_A_QUERY]) for at in range(0, len(ids), _IDS_A_QUERY))
    return sorted((one for part in parts for one in part), key=lambda one: not wanted(one))


def _ambiguous(db: Connection, found: Sequence[Result]) -> Refused:
    cases = [one.id for one in found if is_open(one)]
    advice = f". The open case is {cases[0]}" if len(cases) == 1 else ""
    return Refused(_listing(db, found, f"Give the id of the one that you mean{advice}"))


def _listing(db: Connection, found: Sequence[Result], words: str) -> str:
    site = sites.get(db, found[0].site)
    rows = [(one.id, site.shown(one.received_at), _state(one), _sender(db, one)) for one in found[:_MOST_SHOWN]]
    lines = table_lines(("ID", "RECEIVED", "STATE", "FROM"), rows)
    if len(found) > _MOST_SHOWN:
        lines.append(f"and {len(found) - _MOST_SHOWN:,} more")
    return "\n  ".join([f"{len(found):,} submissions have that name. {words}:", *lines])


def _state(result: Result) -> str:
    if result.status != Status.MATCHED:
        return f"{result.status} ({result.reason})" if result.reason else result.status
    repeats = ", with pages held as repeats" if result.duplicate_pages else ""
    awbs = ", ".join(one.awb for one in result.filings)
    return f"filed under {awbs}{repeats}" if awbs else "kept without printing"


def _sender(db: Connection, result: Result) -> str:
    sender = submissions.get(db, result.site, result.id).sender
    return f"{' '.join(sender.split())} ({result.channel})" if sender else result.channel
