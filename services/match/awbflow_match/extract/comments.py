"""Weighs a PDF's sticky notes and other comments against its numbers. A comment can hold a number back, no more."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from awbflow.domain.decisions import Caption, Observation, Source
from awbflow.domain.formats import is_valid
from awbflow.domain.house_numbers import formats_to_read
from awbflow.domain.layout import Frame, frame
from awbflow.domain.policy import Rules
from awbflow.domain.reading import TEXT, Box, Comment, Line, Reading, touch
from awbflow_match.extract.digit_runs import RunFinder
from awbflow_match.extract.phrases import PageText, Phrases
from awbflow_match.extract.vocabulary import NUMBER_WORDS, TERMS, Term, each

COMMENT = "comment"
"""In place of a reader's name."""

_STEMS = each(
    "wrong, incorrect, invalid, mistake, typo, void, cancel, chang, replac, supersed, corrected, correction",
    "disregard, ignore, obsolete, no longer, not use, not be used, don't use, not correct, not right, not valid",
    "not the right, not the correct, falsch, ungültig, storn, geändert, ersetz, korrigiert, fehlerhaft",
    "nicht verwenden, faux, fausse, erron, erreur, mauvais, annul, modifi, remplac, corrig, ne pas utiliser",
    "equivocad, anulad, cambi, reemplaz, sustitu, corregid, no usar, errad, incorret, alterad, substitu",
    "errat, sbagliat, sostitui, fout, onjuist, verkeerd, ongeldig, geannuleerd, gewijzigd, vervang, vervall",
    "błędn, nieprawid, anulowan, zmienion, yanl, hatal, iptal, değiş, hủy, неверн, ошиб, отмен, аннулир, измен, замен",
)
"""How the words begin that take a number back."""
_UNSPACED = each(
    "错误, 錯誤, 有误, 有誤, 不对, 作废, 作廢, 取消, 更改, 变更, 變更, 変更, 更正, 訂正, 誤り, 間違, 無効, キャンセル",
    "잘못, 오류, 취소, 변경, خاطئ, خطأ, ملغ",
)
_ACCENT = re.compile("[\u0300-\u036f'\u2019]")


def _plain(text: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))


_RETRACTS = re.compile(_plain(rf"\b(?:{'|'.join(_STEMS)})\w*|{'|'.join(_UNSPACED)}"))
_SENTENCE_END = re.compile(r"(?<=\w{3})[.!?;]\s|[\n。]")
_SHIPMENT, _NUMBER, _OTHER = range(3)
_SUBJECTS = Phrases(
    {
        _NUMBER: NUMBER_WORDS,
        _OTHER: (*TERMS[Term.CONTRARY], *TERMS[Term.DOCUMENT]),
        _SHIPMENT: (*TERMS[Term.ABBREVIATION], *TERMS[Term.NAME], *TERMS[Term.SHIPMENT], *TERMS[Term.PIECE], "label"),
    }
)
_FILLER = re.compile(r"\b(?:this|it|is|was|has|been|please|pls|one|now|all|the|do)\b")


def with_comments(observed: Sequence[Observation], text: Reading, rules: Rules) -> list[Observation]:
    """The observations, with those that a comment contradicts marked, and then the comments' own numbers."""
    comments = [(page.page, comment) for page in text.pages for comment in page.comments]
    if not comments:
        return list(observed)
    formats = formats_to_read(rules.formats)
    runs = RunFinder(formats)
    shown: defaultdict[int, list[Observation]] = defaultdict(list)
    for seen in observed:
        if seen.is_whole and not seen.hidden and seen.caption is not Caption.CONTRARY and is_valid(seen.value, formats):
            shown[seen.page or 0].append(seen)
    numbered = sorted(shown)

    contradicted: set[str] = set()
    own: list[Observation] = []
    disputing: defaultdict[int | None, list[Box]] = defaultdict(list)
    for page, comment in comments:
        lines = [Line(row, comment.box, TEXT) for row in comment.text.splitlines() if row]
        found = (run.value for line in lines for run in runs.in_line(line, line.text) if not run.is_lookalike)
        given = [value for value in dict.fromkeys(found) if is_valid(value, formats)]
        # A page without a number continues the one before it. Names count as page 0, and come last.
        before = [one for one in numbered[: bisect_right(numbered, page)][-1:] if one]
        about = shown[next(iter(before or [one for one in numbered[:2] if one] or [0]))]
        if comment.is_printed and given:
            # It is that page's own number, as any other print is, unless the page gives another as its own.
            about = [seen for seen in shown.get(page, ()) if _is_own(seen) and not _is_in(seen, [comment.box])]
        doubted = _contradicted(comment, given, about, is_beside=page in before)
        contradicted |= doubted
        if comment.is_printed:
            disputing[page] += [comment.box] if doubted or _retracts(comment.text) else []
        else:
            source = Observation("", Source.TEXT, COMMENT, text.readers[TEXT], page, comment.box)
            own += [replace(source, value=value, caption=Caption.SENTENCE) for value in given]

    marked = []
    for seen in observed:
        if _is_in(seen, disputing[seen.page]):
            marked.append(replace(seen, caption=Caption.SENTENCE))
        else:
            marked.append(replace(seen, is_corrected=True) if seen.value in contradicted else seen)
    return marked + [replace(seen, place=len(marked) + at) for at, seen in enumerate(own)]


def _contradicted(comment: Comment, given: Sequence[str], about: Sequence[Observation], *, is_beside: bool) -> set[str]:
    """Which of the numbers that a comment is `about` it speaks against. It `is_beside` them if on their page."""
    values = {seen.value for seen in about}
    touched = {seen.value for seen in about if is_beside and _is_in(seen, [comment.box])}
    named_too = values.intersection(given)
    is_retracted = _retracts(comment.text) and (named_too or touched or _retracts_number(comment.text))
    return (named_too or touched or values) if is_retracted or set(given) - values else set()


def _is_own(seen: Observation) -> bool:
    return seen.caption is Caption.NUMBER or seen.source is Source.BARCODE


def _retracts(text: str) -> bool:
    return _RETRACTS.search(_plain(text)) is not None


def _retracts_number(text: str) -> bool:
    """Whether it is the shipment's number that is said to be wrong, and not a value or an address."""
    if not any(map(str.isalnum, _FILLER.sub("", _RETRACTS.sub("", _plain(text))))):
        return True  # "Cancelled", and no more
    for sentence in filter(_retracts, _SENTENCE_END.split(text)):
        subjects = {found.meaning for found in _SUBJECTS.find(PageText([Line(sentence, (0, 0, 1, 1), TEXT)]))}
        if _SHIPMENT in subjects or subjects == {_NUMBER}:
            return True
    return False


def _is_in(seen: Observation, boxes: Sequence[Box]) -> bool:
    if seen.box is None:
        return False
    left, top, right, bottom = frame(seen.box, seen.turn)
    middle_line = Frame(left, (top + bottom) / 2, right, (top + bottom) / 2)
    return any(touch(frame(box, seen.turn), middle_line) for box in boxes)
