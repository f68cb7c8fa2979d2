"""Checks the invariants: compares what came out with what went in. It imports nothing of the product's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from ops.chaos.records import (
    PROVISIONAL,
    SET_ASIDE,
    DeadLetter,
    Decision,
    Expected,
    Records,
    Result,
    SentFile,
    Sheet,
    WebhookMessage,
)

# What delivery may add to a name. A second copy that finds the first still there is given a version.
_DECORATION = re.compile(r"^URGENT_|_v\d+(?=\.)| \(pages? [\d, -]+\)|\.bin$")
_STATUSES = {
    Expected.FILED: ("matched",),
    Expected.FILED_OR_REVIEWED: ("matched", "needs_review"),
    Expected.REVIEWED: ("needs_review",),
    Expected.PARTLY_FILED: ("needs_review",),
    Expected.QUARANTINED: ("quarantined",),
    Expected.EXPANDED: ("expanded",),
}


class Violation(StrEnum):
    LOST = "acknowledged and lost"
    DECIDED_TWICE = "received or decided twice"
    PRINTED_TWICE = "printed twice"
    DELIVERED_TWICE = "delivered twice"
    GOOD_QUARANTINED = "good files quarantined"
    MISFILED = "misfiled or wrongly decided"
    POISON_PASSED = "poison files not quarantined"
    GAP = "gaps in batches or their numbers"
    DEAD_LETTERS = "dead letters missing or uncalled for"
    OVERRULED = "people's decisions lost or changed"
    UNCORRECTED = "withdrawn pages with no correction notice"
    REPLAY = "files that the replay missed, repeated or decided otherwise"


@dataclass(frozen=True)
class Finding:
    breach: Violation
    what: str


def audit(books: Records) -> list[Finding]:
    checks = _outcomes, _decisions, _rulings, _pages, _files, _batches, _notices, _dead_letters, _replay
    return [finding for check in checks for finding in check(books)]


def missing_output(books: Records) -> list[Finding]:
    """What has yet to come out. The results need not have their decisions, which are slow to fetch."""
    told = {(one.subject, one.verdict.status, one.verdict.reason) for one in books.notices if one.verdict}
    untold = (result for result in books.results if (result.id, result.status, result.reason) not in told)
    found = (finding for check in (_outcomes, _pages, _files, _batches, _notices) for finding in check(books))
    return [
        *(finding for finding in found if finding.breach in (Violation.LOST, Violation.GAP, Violation.UNCORRECTED)),
        *(Finding(Violation.LOST, f"no webhook told that {result.name} is {result.status}") for result in untold),
    ]


def _outcomes(books: Records) -> Iterator[Finding]:
    results = defaultdict(list)
    for result in books.results:
        results[result.site, result.name].append(result)
    for paper in books.acknowledged:
        if not (own := results.pop((paper.site, paper.name), [])):
            yield Finding(Violation.LOST, f"{paper.name} has no result at {paper.site}")
        elif len(own) > 1:
            yield Finding(Violation.DECIDED_TWICE, f"{paper.name} became {len(own)} submissions")
        elif paper.ruled is not None and not own[0].verdicts:
            continue  # only its decisions say what the system made of it
        elif breach := _judge(paper, result := _before_ruling(paper, own[0])):
            outcome = " ".join(filter(None, (result.status, result.reason, result.awb)))
            yield Finding(
                breach, f"{paper.name} ({result.id}) is {outcome}, not {paper.fate} {paper.awb or ''}".strip()
            )
    for site, name in results:
        yield Finding(Violation.MISFILED, f"{site} has a result for {name}, which it never acknowledged")
    known = {(result.name, result.id) for result in books.results}
    for name, given in sorted(set(books.receipts) - known):
        yield Finding(Violation.LOST, f"{name} was acknowledged as {given}, which has no result")


def _before_ruling(paper: SentFile, result: Result) -> Result:
    """The result as the system's own last decision left it."""
    own = [one for one in result.verdicts if not one.is_by_person]
    if paper.ruled is None or not own:
        return result
    return replace(result, status=own[-1].status, reason=own[-1].reason, awb=next(iter(own[-1].awbs), None))


def _judge(paper: SentFile, result: Result) -> Violation | None:
    if result.status == "pending" or result.reason == PROVISIONAL:
        return Violation.LOST
    is_right = result.status in _STATUSES[paper.fate] and paper.reason in (None, result.reason)
    if paper.fate is Expected.QUARANTINED:
        return None if is_right else Violation.POISON_PASSED
    if result.status == "quarantined":
        return Violation.GOOD_QUARANTINED
    if result.reason == "print_failed":
        return Violation.LOST
    is_filed = result.awb or result.status == "matched" or paper.fate is Expected.PARTLY_FILED
    return None if is_right and (not is_filed or result.awb == paper.awb) else Violation.MISFILED


def _decisions(books: Records) -> Iterator[Finding]:
    """One decision by the system, which under overload may follow a provisional one."""
    told = {(notice.site, notice.subject, notice.verdict) for notice in books.notices if notice.verdict}
    for result in books.results:
        earlier = [verdict for verdict in result.verdicts if not verdict.is_by_person][:-1]
        if [verdict.reason for verdict in earlier] not in ([], [PROVISIONAL]):
            yield Finding(Violation.DECIDED_TWICE, f"{result.name} ({result.id}) has {len(result.verdicts)} decisions")
        for verdict in result.verdicts:
            if (result.site, result.id, verdict) not in told:
                yield Finding(Violation.LOST, f"no webhook told of decision {verdict.version} on {result.name}")
            told.discard((result.site, result.id, verdict))
    for site, subject, verdict in told:
        yield Finding(Violation.MISFILED, f"{site}'s webhook told of {verdict} on {subject}, and the API does not")


def _rulings(books: Records) -> Iterator[Finding]:
    """A person's decision is recorded once and stands, however often it had to be sent. No other file has one."""
    papers = {(paper.site, paper.name): paper for paper in books.acknowledged}
    for result in books.results:
        paper = papers.get((result.site, result.name))
        ruled = paper.ruled if paper else None
        made = [verdict for verdict in result.verdicts if verdict.is_by_person]
        if len(made) != (ruled is not None):
            yield Finding(Violation.OVERRULED, f"{result.name} ({result.id}) has {len(made)} decisions by a person")
        elif ruled is not None and not _stands(ruled, result.verdicts[-1]):
            yield Finding(Violation.OVERRULED, f"{result.name} ({result.id}) ends with {result.verdicts[-1]}")


def _stands(ruled: tuple[Sheet, ...], last: Decision) -> bool:
    is_right = last.status == ("matched" if ruled else "rejected") and {*last.awbs} == {sheet.awb for sheet in ruled}
    return last.is_by_person and is_right


def _pages(books: Records) -> Iterator[Finding]:
    """Each page of a filed document is once in a batch and once in PROCESSED, however often it was sent.

    One that a person withdrew may have gone out before that, once, and then a notice must say where it is.
    """
    filed = {(result.site, result.name) for result in books.results if result.awb}
    ids = {(result.site, result.name): result.id for result in books.results}
    due: dict[tuple[str, Sheet], str] = {}
    withdrawn: dict[tuple[str, Sheet], str] = {}
    for paper in books.acknowledged:
        if paper.ruled is not None:
            due |= {(paper.site, sheet): paper.name for sheet in paper.ruled}
            gone = set(paper.sheets) - set(paper.ruled)
            withdrawn |= {(paper.site, sheet): ids.get((paper.site, paper.name), paper.name) for sheet in gone}
        elif (paper.site, paper.name) in filed:
            due |= {(paper.site, sheet): paper.name for sheet in paper.sheets}
    notices = [one for one in books.deliveries if one.folder == "CORRECTIONS"]
    for folder, twice in ("PENDING_PRINT", Violation.PRINTED_TWICE), ("PROCESSED", Violation.DELIVERED_TWICE):
        places = defaultdict(list)
        for delivery in books.deliveries:
            for sheet in delivery.sheets if delivery.folder == folder else ():
                places[delivery.site, sheet].append(delivery.name)
        for (site, sheet), name in due.items():
            if (site, sheet) not in places:
                yield Finding(Violation.LOST, f"page {sheet.mark} of {name} never reached {site}/{folder}")
        for (site, sheet), names in places.items():
            where = f"page {sheet.mark} is under {sheet.awb} in {site}/{folder}/{' and '.join(names)}"
            if (site, sheet) not in due and (site, sheet) not in withdrawn:
                yield Finding(Violation.MISFILED, where)
            elif len(names) > 1:
                yield Finding(twice, where)
            elif submission := withdrawn.get((site, sheet)):
                facts = submission, _DECORATION.sub("", names[0]).removesuffix(".pdf")
                if not any(one.site == site and all(fact in one.text for fact in facts) for one in notices):
                    yield Finding(Violation.UNCORRECTED, where)


def _files(books: Records) -> Iterator[Finding]:
    delivered = Counter((one.site, one.folder, _DECORATION.sub("", one.name)) for one in books.deliveries)
    # A provisional decision has a copy of its own.
    copies = {
        (result.site, "NEEDS_REVIEW", result.name): sum(verdict.status != "matched" for verdict in result.verdicts)
        for result in books.results
    }
    for path, times in delivered.items():
        if times > max(1, copies.get(path, 0)):
            yield Finding(Violation.DELIVERED_TWICE, "/".join(path))
    for result in books.results:
        if result.status == "quarantined" and (result.site, SET_ASIDE, result.name) in delivered:
            continue  # a hot folder keeps what it does not store
        is_for_review = result.status in ("needs_review", "quarantined")
        folder = "NEEDS_REVIEW" if is_for_review else "REJECTED" if result.is_held else None
        if folder and (result.site, folder, result.name) not in delivered:
            yield Finding(Violation.LOST, f"{result.name} never reached {result.site}/{folder}")


def _batches(books: Records) -> Iterator[Finding]:
    for site in sorted({delivery.site for delivery in books.deliveries}):
        files = {one.name: one for one in books.deliveries if (one.site, one.folder) == (site, "PENDING_PRINT")}
        last = max((int(number) for name in files for number in re.findall(r"BATCH_(\d+)", name)), default=0)
        for stem in (f"PRINT_STACK_BATCH_{number:03d}" for number in range(1, last + 1)):
            pdf, tiff = files.get(f"{stem}.pdf"), files.get(f"{stem}.tiff")
            if not (pdf and tiff and pdf.pages == tiff.pages):
                yield Finding(Violation.GAP, f"{site} lacks a PDF and a TIFF of one length for {stem}")
        # No shipment here is long enough to be split, which alone would repeat a number.
        seqs = Counter(seq for file in files.values() for seq in file.seqs)
        for seq in range(1, max(seqs, default=0) + 1):
            if seqs[seq] != 1:
                yield Finding(Violation.GAP, f"{site} has {seqs[seq]} covers with SEQ {seq}")


def _notices(books: Records) -> Iterator[Finding]:
    told = Counter(books.notices)
    for notice, times in told.items():
        if times > 1:
            yield Finding(Violation.DELIVERED_TWICE, f"{notice.site}'s webhook message on {notice.subject}")
    for delivery in books.deliveries:
        if delivery.seqs and WebhookMessage(delivery.site, delivery.name.removesuffix(".pdf")) not in told:
            yield Finding(Violation.LOST, f"no webhook told of {delivery.site}'s {delivery.name}")


def _dead_letters(books: Records) -> Iterator[Finding]:
    due = Counter(DeadLetter(junk.reader, junk.topic, "undecodable") for junk in books.junk if junk.reader)
    listed = Counter(books.letters)
    for letter in due | listed:
        if due[letter] != listed[letter]:
            about = f"{letter.reason} on {letter.topic}"
            yield Finding(Violation.DEAD_LETTERS, f"{letter.stage} has {listed[letter]} {about}, not {due[letter]}")
    for junk in books.junk:
        if junk.reader and not any(junk.payload in record for record in books.letters_on_topic):
            yield Finding(Violation.DEAD_LETTERS, f"a message on {junk.topic} never reached the dead-letters topic")


def _replay(books: Records) -> Iterator[Finding]:
    """It rebuilds each decision from what that recorded. It passes over a person's, and a file that was never read."""
    times = Counter(one.id for one in books.replayed)
    for submission in sorted(books.to_replay | times.keys()):
        if times[submission] != 1:
            yield Finding(Violation.REPLAY, f"{submission} was replayed {times[submission]} times")
    by_system = {
        result.id
        for result in books.results
        if result.status in ("matched", "needs_review") and not any(one.is_by_person for one in result.verdicts)
    }
    comparable = books.to_replay & by_system
    for one in books.replayed:
        if one.result != "same" and (one.result != "skipped" or one.id in comparable):
            yield Finding(Violation.REPLAY, f"the replay of {one.id} gave {one.result}")
