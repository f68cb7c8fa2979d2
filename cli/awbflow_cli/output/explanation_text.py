"""The text that `awbflow explain` prints."""

from collections.abc import Iterator, Sequence

from awbflow.decisions.lineage import Repeated
from awbflow.domain.archive import Answer, ArchiveAnswer, each_of
from awbflow.domain.decisions import SYSTEM, Caption, Decision, Disposition, Document, Observation, PageKind, Source
from awbflow.domain.outcomes import UNAIDED, Reason, Status
from awbflow.domain.reading import Box, Hidden, LooseEnd
from awbflow.domain.screening import Evidence, RepeatStatus
from awbflow.domain.wording import numbered, ranges_of
from awbflow_admin.explanations import Explanation
from awbflow_match.page_facts import PageFacts, Role
from awbflow_match.rules.explanation import Explained, Verdict
from awbflow_match.rules.papers import Paper
from awbflow_match.rules.parties import principals
from awbflow_match.thresholds import LOGIC

_MOST_SIGHTINGS = 12
_CAPTIONS = {
    Caption.NUMBER: "captioned as a shipment's number",
    Caption.MENTION: "by a title, a carrier's name or another such number",
    Caption.MASTER: "given as the master",
    Caption.CONTRARY: "captioned as something else",
    Caption.SENTENCE: "in a sentence",
    Caption.OTHER_SHIPMENT: "given as another shipment's",
    Caption.REPLY: "of a reply",
}
_NAMES = {
    Source.UPLOAD: "given with the upload",
    Source.FILE_NAME: "in the file's name",
    Source.FOLDER: "in the name of its folder or ZIP file",
    Source.SUBJECT: "in the mail's subject",
    Source.MAIL_TEXT: "in the mail's text",
}
_ROLES = {Role.UNKNOWN: "party"}
_LEFT_OUT = {
    Disposition.BLANK: "left out, being proved blank",
    Disposition.OLD_COVER: "left out, being one of our own covers",
    Disposition.LEFT_OUT: "left out by a person",
    Disposition.NOT_PRINTED: "kept by a person without printing",
    Disposition.ERASED: "erased",
}
_DEPTHS = {
    "text": "its text only",
    "fast": "the fast read",
    "loose_ends": "the fast read, and a deep read of its loose ends",
    "whole_pages": "the fast read, and a deep read of whole pages",
}


def in_words(found: Explanation, *, has_release_key: bool = False) -> Iterator[str]:
    if found.status == Status.ERASED:
        yield f"Submission {found.id} has been erased. The audit trail says when, and by whom."
        return
    yield f"{found.file} ({found.id})"
    filed = found.decisions[-1].outcome.filings if found.decisions else ()
    places = ", ".join(f"{one.awb} ({numbered('page', one.pages)})" for one in filed)
    if found.status == Status.MATCHED and not filed:
        yield "None of its pages is filed."
    elif found.status == Status.MATCHED:
        hows: dict[str | None, str] = {Source.ARCHIVE: "on the archive's word", Source.PERSON: "by a person"}
        how = hows.get(found.method, f"found by {found.method}")
        yield f"Filed under {places if len(filed) > 1 else found.awb}, {how}."
    elif found.reason:
        yield f"{found.status} ({found.reason}): {Reason(found.reason).in_words}."
        if filed:
            yield f"Meanwhile it stays filed under {places}."
    elif found.status == Status.EXPANDED:
        yield "It is a container. Each file in it is a submission of its own."
    else:
        yield "It was rejected by a person." if found.status == Status.REJECTED else "It has not been decided yet."
    documents = found.decisions[-1].outcome.documents if found.decisions else ()
    yield from _documents(documents, found.pages)
    if found.reason in UNAIDED:
        yield "What was read in it is shown once a person has decided it."
    if found.why and found.decided_by == SYSTEM:
        yield found.why
    elif found.why:
        yield f"The reason given: {found.why}" + (f" (approved by {found.approved_by})" if found.approved_by else "")
    if found.pins and found.pins.follows:
        yield f"It follows the decision on submission {found.pins.follows}, which has the same bytes."
    yield from (_decision(one, is_last=one is found.decisions[-1]) for one in reversed(found.decisions))
    if found.pins and found.pins.manifest:
        unsigned = ", which no release key vouched for" if has_release_key else ""
        trust = ", which the release key had signed" if found.pins.manifest_signed else unsigned
        yield f"It pins manifest {found.pins.manifest}{trust}."
    if not (found.pins and found.depth):
        return
    pins = found.pins
    at = f", in force at {pins.policy_at:%Y-%m-%d %H:%M:%S} UTC" if pins.policy_at else ""
    yield f"Decided by {found.decided_by} with list version {pins.list_version} and policy version {pins.policy}{at}."
    if pins.all_to_review:
        yield "Automatic filing was stopped at the time."
    if pins.logic and pins.logic != LOGIC:
        yield f"The verdicts below are this release's, and may differ from those of release {pins.release}."
    weighings = filter(None, [found.weighing, *(one.weighing for one in documents)])
    for weighing in {one.awb: one for one in weighings}.values():
        limits = f"Up to {weighing.accept_to:.3g} passes, and from {weighing.reject_from:.3g} the number is rejected."
        yield f"The chance that {weighing.awb} is wrong is {weighing.q:.2g}. {limits}"
        yield f"Its slice is {weighing.slice}, judged by {weighing.basis} in calibrator {pins.calibrator}."
    yield f"Read by {_DEPTHS[found.depth]}: {', '.join(f'{name} ({v})' for name, v in pins.readers.items())}."
    kinds = {kind: [n for n, one in enumerate(found.page_kinds, 1) if one is kind] for kind in found.page_kinds}
    if not documents:
        yield f"Pages: {'; '.join(f'{kind.value} {ranges_of(pages)}' for kind, pages in kinds.items())}."
    yield from (_repeat(one, found.original_files) for one in found.repeats)
    if found.unchecked:
        yield f"It was not fully screened for repeats ({', '.join(found.unchecked)})."
    yield from map(_archive_answer, each_of(pins.archive))
    for proposal in () if documents else found.proposals:
        yield f"Proposed for {proposal.awb}: {numbered('page', proposal.pages)}."
    for end in found.unanswered[:_MOST_SIGHTINGS]:
        what = "caption with no number by it" if end.kind is LooseEnd.Kind.CAPTION else "barcode that was not decoded"
        yield f"Page {end.page} has a {what}, {_at(end.box)}."
    for candidate in found.candidates:
        yield from _candidate(candidate)


def _documents(documents: Sequence[Document], facts: Sequence[PageFacts]) -> Iterator[str]:
    """A line for each document with its tie, and under it its parties and references."""
    by_page = {one.page: one for one in facts}
    for one in (one for one in documents if one.disposition not in _LEFT_OUT):
        kind = "" if one.kind is PageKind.OTHER else f" ({one.kind.replace('_', ' ')})"
        tied = f"{one.awb}, since {one.tie.in_words}" if one.tie else one.awb
        fate = f"filed under {tied}"
        if one.reason:
            fate = f"open ({one.reason}): {one.reason.in_words}" + (f". Proposed: {tied}" if one.awb else "")
        yield f"  {numbered('Page', one.pages)}{kind}: {fate}."
        pages = tuple(by_page[page] for page in one.pages if page in by_page)
        said = [f"{_ROLES.get(party.role, party.role)} {party.name!r}" for party in principals(Paper(pages).parties)]
        said += [f"{ref.kind} reference {ref.value!r}" for page in pages for ref in page.references]
        if said:
            yield f"    It names {', '.join(list(dict.fromkeys(said))[:_MOST_SIGHTINGS])}."
    for disposition, words in _LEFT_OUT.items():
        if left_out := [page for one in documents if one.disposition is disposition for page in one.pages]:
            yield f"  {numbered('Page', left_out)}: {words}."


def _decision(one: Decision, *, is_last: bool) -> str:
    made = f"Decision {one.version} was made at {one.decided_at:%Y-%m-%d %H:%M:%S} UTC"
    if is_last:
        return f"{made}."
    what = ", ".join(filing.awb for filing in one.outcome.filings) or one.outcome.reason or one.outcome.status
    policy = f" under policy version {one.pins.policy}" if one.pins.policy else ""
    return f"{made} by {one.decided_by}{policy}, and is superseded: {what}."


def _repeat(one: Repeated, files: dict[str, str]) -> str:
    where = "a submission that has since been erased"
    if one.original_submission:
        where = f"{files[one.original_submission]}, submission {one.original_submission}"
    elif one.original_document:
        where = f"{one.original_document!r} in the archive"
    verb = "may repeat" if one.evidence == Evidence.ALIKE else "repeats"
    fate = "is held" if one.standing == RepeatStatus.HELD else f"goes to print ({one.standing})"
    return f"Page {one.page} {verb} page {one.original_page} of {where} ({one.evidence}), and {fate}."


def _archive_answer(said: ArchiveAnswer) -> str:
    asked = f"Asked about {said.value} ({said.company}) at {said.asked_at:%Y-%m-%d %H:%M} UTC, the archive"
    if said.answer is Answer.UNKNOWN:
        cause = f" ({said.cause})" if said.cause else ""
        return f"{asked} gave no answer{cause}. It is asked again when it is back."
    if said.is_dormant:
        last = f"the last on {said.last_archived_at:%Y-%m-%d}" if said.last_archived_at else "but gave no dates"
        return f"{asked} had documents for it, {last}. Without recent ones the number is only proposed."
    return f"{asked} had {'documents' if said.answer is Answer.YES else 'no documents'} for it."


def _candidate(one: Explained) -> Iterator[str]:
    yield f"\n{one.value}  {'won' if one.verdict is Verdict.WON else 'did not win'}: {one.why}."
    if one.tier:
        listed = (
            "listed" if one.is_listed else "not listed" + ", but among listed serials" * one.is_among_listed_serials
        )
        if one.is_in_grace:
            listed = "removed from the list, and in its grace period"
        check = f"{'passes' if one.passes_check else 'fails'} its check digit"
        check = check if one.has_check_digit else "fits a house pattern, which has no check digit"
        yield f"  {one.tier.capitalize()} tier; {check}; {listed}."
    yield from (f"  {_sighting(seen)}" for seen in one.seen[:_MOST_SIGHTINGS])
    if len(one.seen) > _MOST_SIGHTINGS:
        yield f"  and {len(one.seen) - _MOST_SIGHTINGS} more sightings, which --json lists"


def _sighting(seen: Observation) -> str:
    if seen.hidden is Hidden.HINT:
        return "in paperless's text"
    where = f"page {seen.page} {_at(seen.box)}" if seen.box else _NAMES.get(seen.source, "in a note")
    notes = [
        f"{seen.confidence:.0%} sure" if seen.source is Source.OCR else "",
        f"doubting digit {', '.join(str(doubt.index + 1) for doubt in seen.doubts)}" if seen.doubts else "",
        f"hidden ({seen.hidden})" if seen.hidden else "",
        _CAPTIONS[seen.caption] if seen.caption else "",
        "struck through or corrected" if seen.is_corrected else "",
        "after the carrier's prefix" if seen.is_prefixed else "",
        "written like a date, phone number or HS code" if seen.is_lookalike else "",
    ]
    reader = f"by {seen.reader}" + (f" ({seen.look})" if seen.look else "") if seen.box else ""
    return ", ".join(filter(None, [where, reader, *notes]))


def _at(box: Box) -> str:
    return f"at {box[0]:.0f} pt from the left and {box[1]:.0f} from the top"
