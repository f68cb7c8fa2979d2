"""Display text for audit entries: their actions, outcomes and details."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from awbflow.domain.decisions import Disposition
from awbflow.domain.formats import grouped
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.sites import Site
from awbflow.domain.wording import ranges_of
from awbflow_console.pages import sentence

_MOST_LISTED = 6
_LONGEST_RANGES = 60
_HIDDEN_FACTS = re.compile(r"(.*_)?(id|ids|hash)|sha256|letter|follows|reprint_of|hold|erasure")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)")
_OUTCOMES = {Status.MATCHED.value: "Filed", Status.EXPANDED.value: "Unpacked"}
_REASONS = {one.value: one.in_words for one in Reason}
_USUAL = [("kind", "put"), ("kind", "post"), ("kind", "refresh"), ("kind", "update"), ("version", 1)]
_WHERE_IT_WAS_FILED = {"awb", "awbs", "filings", "withdrawn", "batch", *(f"{one}_pages" for one in Disposition)}
_LABELS = {
    "what": "As",
    "target": "To",
    "awb": "AWB",
    "awbs": "AWBs",
    "filings": "Under",
    "status": "Outcome",
    "size": "Bytes",
    "extent": "Covers",
    "rows": "Records",
}
_ACTION_LABELS = {
    "retention.set": "Retention changed",
    "batch.remade": "Batch made again",
    "keys.rotated": "Encryption keys rotated",
}


def action_label(action: str) -> str:
    return _ACTION_LABELS.get(action) or sentence(action.replace(".", " ")).replace("Sign in", "Sign-in")


def outcome_of(status: str) -> str:
    return _OUTCOMES.get(status) or sentence(status)


def details(facts: Mapping[str, Any], site: Site, *, is_unaided: bool = False) -> Iterator[tuple[str, str]]:
    """The labels and values of those facts that tell a person something. The export has them all."""
    if is_unaided:  # a replay may have taken its filing back
        facts = {name: value for name, value in facts.items() if name not in _WHERE_IT_WAS_FILED}
    for name, value in sorted(facts.items(), key=lambda fact: (fact[0] not in ("status", "outcome"), fact[0])):
        if value and (name, value) not in _USUAL and not _HIDDEN_FACTS.fullmatch(name):
            yield _LABELS.get(name) or sentence(name), _shown(name, value, site)


def _shown(name: str, value: Any, site: Site) -> str:
    match name, value:
        case "status", str():
            return outcome_of(value)
        case "outcome", str():
            return sentence(value)
        case "reason", str():
            return _REASONS.get(value, value)
        case "awb" | "awbs" | "withdrawn", str():
            return grouped(value)
        case "filings", {"awb": awb}:
            return grouped(awb)
        case "repeats", {"page": page, "standing": standing}:
            return f"page {page} {standing}".replace("_", " ")
        case _, [int(), *_] if name.endswith("pages"):
            return textwrap.shorten(ranges_of(value), _LONGEST_RANGES, placeholder=" …")
        case _, list():
            more = f" and {len(value) - _MOST_LISTED:,} more" * (len(value) > _MOST_LISTED)
            return ", ".join(_shown(name, one, site) for one in value[:_MOST_LISTED]) + more
        case _, dict():
            return _shown(name, [f"{_setting(key)} ({_shown(key, one, site)})" for key, one in value.items()], site)
    return _plain(value, site)


def _setting(key: str) -> str:
    return key.removeprefix("retention.").replace("_", " ") if key.startswith("retention.") else key


def _plain(value: object, site: Site) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    if isinstance(value, int):
        return f"{value:,}"
    if _TIME.fullmatch(text := str(value)):
        return site.shown(datetime.fromisoformat(text))
    return text.replace("_", " ") if re.fullmatch("[a-z_]+", text) else text
