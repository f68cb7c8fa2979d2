"""What a file's name, its upload, its folder and its mail say of its shipment."""

from dataclasses import dataclass

from awbflow.domain.decisions import Caption, Source
from awbflow.domain.ties import TieKind
from awbflow_match.rules.candidates import CandidateRole
from awbflow_match.rules.consolidations import Consolidations
from awbflow_match.rules.findings import Finding, Tier
from awbflow_match.rules.shown_numbers import FileNumbers

# The narrowest first: a mail may be about several shipments, and name each attachment for one.
_SCOPES = ((Source.UPLOAD, Source.FILE_NAME), (Source.FOLDER,), (Source.SUBJECT, Source.MAIL_TEXT))


@dataclass(frozen=True)
class GivenName:
    numbers: frozenset[str]
    kind: TieKind
    is_for_family: bool
    """It speaks of all the files that came together."""
    can_tie: bool
    """It is one number, and nothing else in the names or the mail speaks against it."""
    fresh: tuple[tuple[str, TieKind], ...]
    """Its numbers but for those of a reply's subject, which may be left over and so yield to the pages."""
    is_uncaptioned: bool = False
    """It has no check digit and no caption, so it can contradict the pages, but only propose a shipment."""


def given_name(file: FileNumbers, consolidations: Consolidations) -> GivenName | None:
    scopes = [[one for one in file.in_names if one.seen[0].source in sources] for sources in _SCOPES]
    for at, scope in enumerate(scopes):
        if claims := [one for one in scope if _is_claim(one, file)]:
            given = {one.seen[0].value for one in claims}
            # A master beside its house, or in a wider name, says the same thing less exactly.
            values = {one.seen[0].value for one in file.in_names}
            masters = {value for value in values if any(consolidations.is_master_of(value, one) for one in given)}
            claims = [one for one in claims if one.seen[0].value not in masters]
            numbers = frozenset(given - masters)
            is_uncaptioned = not any(_is_captioned(one, file) for one in file.in_names if one.seen[0].value in numbers)
            others = [_rivals(scope, file, is_replying=True) - numbers - masters if at else set()]
            for wider in scopes[at + 1 :]:
                rivals = _rivals(wider, file, is_replying=False) - masters
                others.append(set() if numbers <= rivals else rivals)
            denied = {one.seen[0].value for one in file.in_names if one.caption is Caption.OTHER_SHIPMENT}
            return GivenName(
                numbers,
                _kind(claims[0]),
                is_for_family=at > 0,
                can_tie=len(numbers) == 1 and not any(others) and numbers.isdisjoint(denied) and not is_uncaptioned,
                fresh=tuple(
                    {one.seen[0].value: _kind(one) for one in claims if one.caption is not Caption.REPLY}.items()
                ),
                is_uncaptioned=is_uncaptioned,
            )
    return None


def fresh_numbers(file: FileNumbers) -> set[str]:
    """The shipments that any of its names gives, but for a reply's subject."""
    return {one.seen[0].value for one in file.in_names if one.caption is not Caption.REPLY and _is_claim(one, file)}


def shared_names(file: FileNumbers) -> set[str]:
    """The numbers in the names of its folders and its mail."""
    return {one.seen[0].value for one in file.in_names if one.seen[0].source not in _SCOPES[0]}


def _is_captioned(finding: Finding, file: FileNumbers) -> bool:
    return finding.tier is Tier.HIGH or not file.judge.is_unchecked(finding.seen[0].value)


def _kind(finding: Finding) -> TieKind:
    return TieKind(finding.seen[0].source.value)


def _is_claim(finding: Finding, file: FileNumbers) -> bool:
    candidate = file.candidates.get(finding.seen[0].value)
    if candidate is None or candidate.standing in (CandidateRole.BYSTANDER, CandidateRole.MISPRINT):
        return False
    ranking = file.evidence.survey.rules.ranking
    if any(one.outranks(candidate, ranking) for one in file.candidates.values() if ranking):
        return False
    return not finding.is_mention and not _is_something_else(finding)


def _rivals(scope: list[Finding], file: FileNumbers, *, is_replying: bool) -> set[str]:
    """All that could be a shipment's number, another carrier's too. With `is_replying`, a reply's subject counts."""
    passed_over = (Caption.OTHER_SHIPMENT, *(() if is_replying else (Caption.REPLY,)))
    found = (one.seen[0] for one in scope if one.caption not in passed_over and not _is_something_else(one))
    return {one.value for one in found if not one.is_whole or file.judge.is_valid(one.value)}


def _is_something_else(finding: Finding) -> bool:
    return finding.caption is Caption.CONTRARY or (finding.seen[0].is_lookalike and not finding.caption)
