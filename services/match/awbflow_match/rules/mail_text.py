"""Decides a mail's printed text. It follows the mail's attachments, and has no say in where they go."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from awbflow.domain.decisions import Caption, Disposition, Document, Observation, PageKind, Recommendation, Source
from awbflow.domain.outcomes import Reason
from awbflow.domain.ties import Tie, TieKind
from awbflow_match.evidence import Evidence
from awbflow_match.rules.family import Family

_NO_DOCUMENTS = (Reason.NOT_A_DOCUMENT, Reason.EMPTY_FILE)


def decided(family: Family, by_names: Document, outcome_of: Callable[[Evidence], Recommendation]) -> Document:
    """`by_names` is what would become of any other file that shows no number."""
    named = list(_numbers_given(family))
    in_text = {one.value for one in named if one.source is Source.MAIL_TEXT}
    attached = list(_attached(family, outcome_of))
    text = Document(by_names.pages, Disposition.OPEN, PageKind.LETTER, reason=Reason.SEVERAL_TIES)
    if not attached:
        return _alone(family, by_names, text, named)

    shipments = {one.awb: (key, one) for key, one in reversed(attached) if one.awb}
    shipments |= {one.awb: (key, one) for key, one in reversed(attached) if one.awb and not one.reason}
    shown = {seen.value for key, _ in attached for seen in family.files[key].evidence.observations if seen.page}
    masters = {master for awb in shipments for master in family.consolidations.masters_of(awb)}
    # "The value on AWB B is wrong" reads like "replaces AWB B", so B yields only if the text gives its own too.
    gives_its_own = not in_text.isdisjoint(shipments)
    heard = (one for one in named if one.caption is not Caption.REPLY and not (gives_its_own and _is_another(one)))
    strangers = {one.value for one in heard} - shown - masters - {*shipments}
    if (awb := _meant(family, {*shipments}, in_text)) is None:
        return text if shipments else replace(text, awb=by_names.awb, tie=by_names.tie, reason=Reason.NO_TIE)
    key, followed = shipments[awb]
    text = replace(text, awb=awb, tie=Tie(TieKind.SAME_MAIL, followed.pages[0], key))
    if followed.reason:
        return replace(text, reason=Reason.NOT_LISTED if followed.reason is Reason.NOT_LISTED else Reason.NO_TIE)
    if strangers:
        return text
    if not in_text & family.numbers_of(awb) and any(one.awb is None for _, one in attached):
        return replace(text, reason=Reason.NO_TIE)  # it may speak of what is still open
    return replace(text, disposition=Disposition.FILED, reason=None, method=followed.method)


def _meant(family: Family, shipments: set[str], in_text: set[str]) -> str | None:
    """The only shipment, or the only one that the text gives, or else the master of all the others."""
    given = {awb for awb in shipments if in_text & family.numbers_of(awb)}
    is_master_of = family.consolidations.is_master_of
    masters = {awb for awb in shipments if all(is_master_of(awb, other) for other in shipments - {awb})}
    return next((one.pop() for one in (shipments, given - masters, masters) if len(one) == 1), None)


def _alone(family: Family, by_names: Document, text: Document, named: list[Observation]) -> Document:
    """With nothing attached, only the mail's own words tie it, and not another mail that was forwarded with it."""
    if by_names.tie and by_names.tie.submission:
        return replace(text, awb=by_names.awb, tie=by_names.tie, reason=Reason.NO_TIE)
    numbers = {one.value for one in named if one.caption is not Caption.REPLY}
    if by_names.awb and not by_names.reason and numbers - family.numbers_of(by_names.awb):
        is_meant = any(one.value == by_names.awb and one.caption is not Caption.REPLY for one in named)
        return by_names if is_meant else replace(text, awb=by_names.awb, tie=by_names.tie)
    if by_names.awb or len(numbers) != 1 or (awb := numbers.pop()) not in family.listing:
        return by_names
    in_subject = {one.value for one in named if one.source is Source.SUBJECT}
    name, is_sound = family.names[None], family.files[None].flaw(awb) is None
    if in_subject == {awb} and name and name.numbers == {awb} and is_sound:  # its words only find fault with it
        return Document(text.pages, Disposition.FILED, text.kind, awb, Tie(name.kind), method=Source(name.kind))
    return replace(text, awb=awb, tie=Tie(TieKind.MENTION, 1), reason=Reason.ONLY_MENTIONED)


def _is_another(seen: Observation) -> bool:
    return seen.caption is Caption.OTHER_SHIPMENT


def _numbers_given(family: Family) -> Iterator[Observation]:
    """What the subject and the sender's words give that could be the number of a shipment that they speak of."""
    file = family.files[None]
    for finding in file.in_names:
        seen = finding.seen[0]
        is_something_else = seen.caption is Caption.CONTRARY or (seen.is_lookalike and not seen.caption)
        is_possible = not seen.is_whole or seen.value in family.listing or file.judge.is_valid(seen.value)
        is_written = seen.source is Source.MAIL_TEXT or (seen.source is Source.SUBJECT and not _is_another(seen))
        if is_written and is_possible and not is_something_else:
            yield seen


def _attached(family: Family, outcome_of: Callable[[Evidence], Recommendation]) -> Iterator[tuple[str, Document]]:
    """The documents that came in its mail, each as it is decided. A file that is unread counts as one that is open."""
    mail = family.files[None].evidence.survey.mails[-1:]
    files = {key: file.evidence for key, file in family.files.items() if key}
    for key, evidence in files.items():
        if (shortfall := evidence.survey.shortfall) and shortfall not in _NO_DOCUMENTS:
            yield key, Document((1,), Disposition.OPEN, reason=shortfall)
        elif not shortfall and {*mail} <= {*evidence.survey.mails}:
            others = {other: one for other, one in files.items() if other != key}
            documents = outcome_of(replace(evidence, relatives=others)).documents
            yield from ((key, one) for one in documents if one.disposition in (Disposition.FILED, Disposition.OPEN))
