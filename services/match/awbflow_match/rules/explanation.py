"""Every candidate of a file, where it was seen, and why it won or lost."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from enum import StrEnum

from awbflow.domain.decisions import Observation
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Hidden
from awbflow_match.evidence import NAMES, Evidence, is_placeholder
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.candidates import Candidate, CandidateRole
from awbflow_match.rules.findings import Finding, Tier
from awbflow_match.rules.recommend import Assessment


class Verdict(StrEnum):
    WON = "won"
    HELD = "held"
    PIECE = "piece"
    CORRECTED = "corrected"
    MENTIONED = "mentioned"
    RIVAL = "rival"
    OUTRANKED = "outranked"
    NOT_LISTED = "not_listed"
    REMOVED = "removed"
    DOUBTFUL = "doubtful"
    MASTER = "master"
    LONE_MASTER = "lone_master"
    CONSOLIDATION = "consolidation"
    HOUSE = "house"
    UNCAPTIONED = "uncaptioned"
    MISPRINT = "misprint"
    STRAY = "stray"
    FAILS_CHECK = "fails_check"
    DISPUTED = "disputed"
    UNCONFIRMED = "unconfirmed"
    UNREADABLE = "unreadable"
    MISREAD = "misread"
    NOT_A_NUMBER = "not_a_number"
    PLACEHOLDER = "placeholder"
    HIDDEN = "hidden"
    HINT = "hint"
    NAME_TRUSTED = "name_trusted"


_WHY = {
    Verdict.WON: "it is confirmed and listed, and has no rival on its document",
    Verdict.HELD: "it would have won, but something else on its document is unread or in doubt",
    Verdict.PIECE: "it is one piece of a shipment whose papers are filed under the master",
    Verdict.CORRECTED: "it is struck through, or corrected by hand or in a note",
    Verdict.MENTIONED: "it is only mentioned, and not given as this shipment's",
    Verdict.RIVAL: "it is a shipment's number, but its document or its name gives another too",
    Verdict.OUTRANKED: "the policy ranks its source below that of another number",
    Verdict.NOT_LISTED: "it is not on the list",
    Verdict.REMOVED: "it has left the list, and its grace period covers exact reads but not repairs",
    Verdict.DOUBTFUL: "it is listed, but may be something else here, such as a phone or account number",
    Verdict.MASTER: "it is the master of a multi-piece shipment, and a piece on its own is filed under its own number",
    Verdict.LONE_MASTER: "it is the master of a multi-piece shipment, and the piece's own number was not found",
    Verdict.CONSOLIDATION: "it is the master of a consolidation, under which only its own waybill and manifest go",
    Verdict.HOUSE: "it is one of the houses that the master's waybill or manifest lists",
    Verdict.UNCAPTIONED: "it fits a house pattern, but no caption or barcode gives it as the document's house",
    Verdict.MISPRINT: "it fails its check digit, and is one slip away from the file's number",
    Verdict.STRAY: "it is unlisted, far from any listed serial, and nothing says that it is a shipment's",
    Verdict.FAILS_CHECK: "it fails its check digit and is not on the list",
    Verdict.DISPUTED: "another reading of the same place could also be right",
    Verdict.UNCONFIRMED: "no second, independent reading confirms it",
    Verdict.UNREADABLE: "it may be a shipment's number, but is illegible, or too long or short",
    Verdict.MISREAD: "better readings of the same place say otherwise",
    Verdict.NOT_A_NUMBER: "it is part of a longer number or code, or has no format's length",
    Verdict.PLACEHOLDER: "it is one repeated digit, or starts with too many zeros",
    Verdict.HIDDEN: "it is in text that a person cannot see",
    Verdict.HINT: "it is only in paperless's text, which can prompt a closer look and decides nothing",
    Verdict.NAME_TRUSTED: "the site trusts file names, so the pages were not weighed",
}
_OF_FORWARDERS = (CandidateRole.CONSOLIDATION, CandidateRole.UNCAPTIONED, CandidateRole.HOUSE)
_WON_BY_GRACE = "it has left the list, but was read exactly within its grace period, and has no rival"


@dataclass(frozen=True)
class Explained:
    value: str
    verdict: Verdict
    why: str
    tier: str | None
    """None for what is no candidate at all."""
    is_listed: bool
    is_in_grace: bool
    passes_check: bool
    is_among_listed_serials: bool
    seen: tuple[Observation, ...]
    has_check_digit: bool = True
    """A house pattern has none, and `passes_check` then says only that it fits."""


def explain(evidence: Evidence, listing: ListSnapshot) -> list[Explained]:
    """Explains each value that was seen: the winner first, and then those that came nearest."""
    case = Assessment(evidence, listing)
    sightings: defaultdict[str, list[Observation]] = defaultdict(list)
    for seen in evidence.observations:
        sightings[seen.value].append(seen)
    settled = case.file.candidates
    findings = {finding.seen[0].place: finding for finding in case.file.findings}
    blocking = {one.finding.seen[0].place for one in case.open if one.blocks is Reason.UNREADABLE_NUMBER}
    judge, filed = case.file.judge, {one.awb for one in case.outcome().filings}

    explained = []
    for value, seen_at in sightings.items():
        shown = [seen for seen in seen_at if not seen.hidden]
        places = [findings[seen.place] for seen in shown if seen.place in findings]
        is_obscured = any(seen.hidden is Hidden.OBSCURED and seen.place in blocking for seen in seen_at)
        if value in filed:
            verdict = Verdict.WON
        elif value in case.family.corrected:
            verdict = Verdict.CORRECTED
        elif is_obscured or any(place.seen[0].place in blocking and value not in place.possible for place in places):
            verdict = Verdict.UNREADABLE
        elif value in settled:
            verdict = _of_settled(settled[value], case, filed)
        elif all(seen.hidden is Hidden.HINT for seen in seen_at):
            verdict = Verdict.HINT
        elif case.is_settled_by_name and all(seen.source not in NAMES for seen in seen_at):
            verdict = Verdict.NAME_TRUSTED
        elif places and all(place.is_mention and value in place.possible for place in places):
            verdict = Verdict.MENTIONED
        else:
            verdict = _of_unsettled(value, shown, places)
        if verdict is Verdict.UNCONFIRMED and not (value in listing or judge.is_valid(value)):
            verdict = Verdict.FAILS_CHECK
        is_stray_code = verdict is Verdict.NOT_A_NUMBER and not any(place.is_announced for place in places)
        if is_stray_code and not any(judge.valid_ends(value)):
            continue  # an invoice has dozens
        is_candidate = any(seen.is_whole for seen in shown) and not is_placeholder(value)
        tier = settled[value].tier if value in settled else max((place.tier for place in places), default=None)
        tier_name = tier.name.lower() if is_candidate and tier is not None else None
        in_grace = listing.is_in_grace(value)
        why = _WON_BY_GRACE if in_grace and verdict is Verdict.WON else _WHY[verdict]
        on_list = value in listing and not in_grace, in_grace
        standing = judge.is_valid(value), is_candidate and judge.is_near_listed(value)
        explained.append(
            Explained(
                value, verdict, why, tier_name, *on_list, *standing, tuple(seen_at), not judge.is_unchecked(value)
            )
        )
    order = list(Verdict)
    return sorted(explained, key=lambda one: order.index(one.verdict))


def _of_settled(candidate: Candidate, case: Assessment, filed: Set[str]) -> Verdict:
    value, family = candidate.value, case.family
    is_valid = case.file.judge.is_valid(value)
    on_papers = (family.shown[paper].candidates for paper in family.papers_of[None])
    roles = {one.standing for candidates in on_papers for one in candidates if one.value == value}
    if CandidateRole.SHIPMENT not in roles and (role := next((one for one in _OF_FORWARDERS if one in roles), None)):
        return Verdict(role.value)
    if candidate.standing is CandidateRole.BYSTANDER and case.file.judge.is_unchecked(value):
        return Verdict.UNCAPTIONED
    if candidate.standing is CandidateRole.BYSTANDER:
        return Verdict.STRAY if is_valid else Verdict.FAILS_CHECK
    if candidate.standing is not CandidateRole.SHIPMENT:
        return Verdict(candidate.standing.value)
    if family.masters.get(value) in filed:
        return Verdict.PIECE
    shown = [family.shown[paper].own for paper in family.papers_of[None]]
    beside = [own for own in shown if any(one.value == value for one in own)]
    name = family.names[None]
    if not beside and family.consolidations.has_houses(value):
        return Verdict.CONSOLIDATION
    if not beside and not (name and value in name.numbers):
        return Verdict.DOUBTFUL if candidate.tier is Tier.LOW else Verdict.OUTRANKED
    if any(len(own) > 1 for own in beside) or any(one.reason is Reason.NAME_CONTRADICTED for one in case.documents):
        return Verdict.RIVAL
    if value not in family.listing:
        return Verdict.NOT_LISTED if is_valid else Verdict.FAILS_CHECK
    if flaw := case.file.flaw(value):
        return Verdict.REMOVED if flaw is Reason.NOT_LISTED else Verdict.DOUBTFUL
    return Verdict.HELD


def _of_unsettled(value: str, shown: list[Observation], places: list[Finding]) -> Verdict:
    if not shown:
        return Verdict.HIDDEN
    if is_placeholder(value):
        return Verdict.PLACEHOLDER
    if any(value in place.possible and len(place.possible) > 1 for place in places):
        return Verdict.DISPUTED
    if places and all(place.settled for place in places):
        return Verdict.MISREAD
    if any(seen.is_whole for seen in shown):
        return Verdict.UNCONFIRMED
    is_unread = any(place.is_announced and not place.is_something_else for place in places)
    return Verdict.UNREADABLE if is_unread else Verdict.NOT_A_NUMBER
