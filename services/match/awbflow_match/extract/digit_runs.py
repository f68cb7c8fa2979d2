"""The runs of digits in a line: which have a number's shape, and which are only part of something longer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby

from awbflow.domain.formats import NumberFormat, format_of, is_valid
from awbflow.domain.house_numbers import carriers_among, could_be_another, houses_in, patterns_among
from awbflow.domain.layout import Frame
from awbflow.domain.long_forms import FILLER, numbers_alone
from awbflow.domain.reading import SPOTTER, TEXT, Doubt, Line
from awbflow_match.extract import layout, words
from awbflow_match.extract.words import Word
from awbflow_match.thresholds import FEWEST_CAPTIONED_DIGITS, NEAR_LENGTH, SLIP_CONFIDENCE

_GROUP = 4
"""Long numbers are printed in groups of this many."""
_DAY, _MONTH, _YEAR = "(?:0[1-9]|[12][0-9]|3[01])", "(?:0[1-9]|1[0-2])", "(?:199|20[0-4])[0-9]"
_STARTS_WITH_DATE = re.compile(f"{_YEAR}{_MONTH}{_DAY}|(?:{_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR}")
_DIALLED = re.compile(r"(?:(?<![0-9]{4})(?<![0-9]{4} )\+ ?|[0-9(][0-9]\) ?)$")
_WORD_FOLLOWS = re.compile(r" ?(?:[^\W\d_]{2}|[%\u2e80-\ud7ff])|[,:][0-9]")
"""After a count or a day. A percentage, an amount and a time are no number's end either."""
_TOKEN = re.compile(r"[0-9A-Za-z]+")
_CODE = re.compile(r"(?<![0-9A-Za-z])(?:[A-Z]{2,4} (?=[0-9]))?[0-9A-Z*]+(?:[-/][0-9A-Z*]+)*(?![0-9A-Za-z]|[.,][0-9])")
_DATE = re.compile(r"[0-9]{1,4}([-/])[0-9A-Z]{1,3}\1[0-9]{2,4}")
_FEWEST_IN_CODE, _FEWEST_AFTER_LETTERS = 5, 3
_IN_GROUP = re.compile(r"[0-9?]+")


@dataclass(eq=False)
class Run:
    line: Line
    start: int
    end: int
    value: str
    positions: Sequence[int]
    """Of each character of the value, in the line."""
    fits: bool = False
    """It has the shape of a format, if what is stuck to it is left aside."""
    lead: str = ""
    trail: str = ""
    is_prefixed: bool = False
    is_lookalike: bool = False
    pattern: str = ""
    """The house pattern that it fits."""

    @cached_property
    def frame(self) -> Frame:
        return layout.part(self.line, self.start, self.end)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        if self.line.reader == TEXT:
            return ()
        own = {doubt.index: doubt for doubt in self.line.doubts}
        if self.pattern:
            doubted = ((index, own[at]) for index, at in enumerate(self.positions) if at in own)
            return tuple(
                replace(doubt, index=index)
                for index, doubt in doubted
                if could_be_another(self.pattern[index], self.value[index], doubt.others)
            )
        return tuple(
            Doubt(index, own[at].confidence, own[at].others) if at in own else Doubt(index, SLIP_CONFIDENCE)
            for index, at in enumerate(self.positions)
            if at in own or self.line.text[at].upper() != self.value[index]
        )


class RunFinder:
    def __init__(self, formats: Sequence[NumberFormat]) -> None:
        self._patterns, formats = patterns_among(formats), carriers_among(formats)
        self._formats = [one for one in formats if one.is_numeric]
        self._lettered = [one for one in formats if not one.is_numeric]
        self._lengths = frozenset(one.length for one in self._formats)
        self._longest = max(one.length + len(one.prefix) for one in formats)
        self._fewest = min(one.length for one in formats) - NEAR_LENGTH
        # A quick test that spares most lines the rest. It leaves room for digits that were read as letters.
        self._is_promising = re.compile(rf"\d(?:[^\d,:]{{0,5}}\d){{{self._fewest - 3}}}").search

    def in_line(self, line: Line, text: str, *, by_caption: bool = False, by_house_caption: bool = False) -> list[Run]:
        """The runs in a line. `text` has its captions blanked, so one stuck to its number is not taken for a code."""
        runs = self._of_carriers(line, text, by_caption=by_caption)
        if self._patterns:
            runs = self._merged(runs, self.houses(line))
        if by_house_caption:
            fitting = [run for run in runs if run.fits]
            codes = [code for code in codes_in(line, text) if not any(_overlap(code, run) for run in fitting)]
            runs = [run for run in runs if not any(_overlap(run, code) for code in codes)] + codes
        return runs

    def houses(self, line: Line, text: str | None = None) -> list[Run]:
        """The runs that fit a house pattern."""
        if not self._patterns:
            return []
        found = houses_in(words.plain(text or line.text), self._patterns, is_optical=line.reader != TEXT)
        return [Run(line, *one.span, one.value, one.positions, fits=True, pattern=one.pattern) for one in found]

    def _merged(self, runs: list[Run], houses: list[Run]) -> list[Run]:
        """Where they overlap, a carrier's number goes before a part of it, and a house before all else."""
        fitting = [run for run in runs if run.fits]
        houses = [
            house
            for house in houses
            if not any(_overlap(house, run) and run.end - run.start > house.end - house.start for run in fitting)
        ]
        return [run for run in runs if not any(_overlap(run, house) for house in houses)] + houses

    def _of_carriers(self, line: Line, text: str, *, by_caption: bool) -> list[Run]:
        runs = list(self._with_letters(line, text)) if self._lettered else []
        if not (by_caption or self._is_promising(text)):
            return runs
        text = numbers_alone(words.plain(blanked(text, [(run.start, run.end) for run in runs])))
        if line.reader != TEXT:
            text = words.letters_as_digits(text, self._lengths)
        fewest = FEWEST_CAPTIONED_DIGITS if by_caption else self._fewest
        for chain in words.chains(text):
            if sum(len(word.digits) for word in chain) >= fewest:
                runs += (run for run in self._in_chain(line, text, chain) if len(run.value) >= fewest)
        return runs

    def in_name(self, line: Line, text: str) -> list[Run]:
        """The runs in a file's name, where letters and punctuation only divide the parts."""
        text = re.sub("[-_]", " ", words.plain(text))
        houses = self.houses(line, text.replace(".", ";"))
        runs = list(self._with_letters(line, text))
        text = re.sub(f"[^0-9 {FILLER}]", ";", numbers_alone(blanked(text, [(run.start, run.end) for run in runs])))
        text = re.sub(r"(?<=[0-9]{4}) (?=[0-9]{1,2}(?:;|$))", ";", text)  # a copy's or a page's number
        text = blanked(text, [(run.start, run.end) for run in houses if not run.value.isdigit()])
        runs += (run for chain in words.chains(text) for run in self._in_chain(line, text, chain) if run.fits)
        return self._merged(runs, houses)

    def _in_chain(self, line: Line, text: str, chain: list[Word]) -> Iterator[Run]:
        if (whole := self._run(line, text, chain)).fits and not any(len(w.digits) in self._lengths for w in chain[1:]):
            yield whole
            return
        rest: list[Word] = []
        at = 0
        while at < len(chain):
            end = self._number_end(chain, at)
            if end and not self._is_in_longer_number(line, text, chain, at, end, follows_number=not rest):
                yield from self._leftovers(line, text, rest)
                run = self._run(line, text, chain[at:end])
                beside = rest[-1:] + ([] if self._number_end(chain, end) else chain[end : end + 1])
                run.is_lookalike |= end - at > 1 and any(_is_stub(one, line) for one in rest[-1:])
                run.is_lookalike |= end - at > 1 and any(map(_is_long, beside))
                yield run
                rest, at = [], end
            else:
                rest.append(chain[at])
                at += 1
        yield from self._leftovers(line, text, rest)

    def _number_end(self, chain: list[Word], start: int) -> int | None:
        """Where a number ends that starts at this word, and has spaces only where its format does."""
        digits, cuts = "", set[int]()
        for at in range(start, len(chain)):
            digits += chain[at].digits
            if len(digits) > self._longest:
                break
            for one in self._formats:
                if one.fits(digits.removeprefix(one.prefix) if len(digits) > one.length else digits):
                    skipped = len(digits) - one.length
                    if is_grouped_as(one, {cut - skipped for cut in cuts} - {0}):
                        return at + 1
            cuts.add(len(digits))
        return None

    def _is_in_longer_number(
        self, line: Line, text: str, chain: list[Word], start: int, end: int, *, follows_number: bool
    ) -> bool:
        """Whether these words are the middle or one end of a longer number in groups."""
        if len(chain[end - 1].digits) in self._lengths:
            return False
        if start and not follows_number and _is_group(chain[start - 1]):
            return True
        if end == len(chain):
            return False
        if _is_group(after := chain[end]):
            next_end = self._number_end(chain, end) or end
            pair = ("".join(word.digits for word in some) for some in (chain[start:end], chain[end:next_end]))
            return not all(is_valid(value, self._formats) for value in pair)
        return _is_stub(after, line) and not _WORD_FOLLOWS.match(text, after.end)

    def _leftovers(self, line: Line, text: str, rest: list[Word]) -> Iterator[Run]:
        for is_date_or_amount, some in groupby(rest, lambda word: any(mark in word.written for mark in "./,")):
            chain = list(some)
            for piece in [[word] for word in chain] if is_date_or_amount else [chain]:
                if sum(len(word.digits) for word in piece) >= FEWEST_CAPTIONED_DIGITS:
                    yield self._run(line, text, piece)

    def _run(self, line: Line, text: str, chain: list[Word]) -> Run:
        start, end = chain[0].start, chain[-1].end
        value = "".join(word.digits for word in chain)
        prefix = next((f.prefix for f in self._formats if _is_prefixed(value, f)), "")
        value, groups = value[len(prefix) :], list(_IN_GROUP.finditer(text, start, end))
        positions = [at for group in groups for at in range(*group.span())][len(prefix) :]
        shape = format_of(value, self._formats)
        run = Run(line, start, end, value, positions, shape is not None, chain[0].lead, chain[-1].trail, bool(prefix))
        sizes = [len(group[0]) for group in groups]
        is_usual = shape and is_grouped_as(shape, {cut - len(prefix) for cut in accumulate(sizes[:-1])} - {0})
        if text.endswith(FILLER, 0, start):  # Ground's service code says what it is, and a caption stands before that
            run.start = len(text[:start].rstrip(FILLER))
            return run
        run.is_lookalike = bool(
            _DIALLED.search(text, max(0, start - 4), start)
            or _STARTS_WITH_DATE.match(value)
            or (not is_usual and _is_oddly_grouped(text[start:end], sizes, line.reader))
        )
        return run

    def _with_letters(self, line: Line, text: str) -> Iterator[Run]:
        tokens = list(_TOKEN.finditer(text))
        for one in self._lettered:
            for first, token in enumerate(tokens):
                value, positions = "", list[int]()
                for piece in tokens[first : first + one.length]:
                    is_apart = positions and text[positions[-1] + 1 : piece.start()] not in (" ", "-")
                    if len(value) >= one.length or is_apart:
                        break
                    value += piece[0].upper()
                    positions += range(*piece.span())
                if one.fits(value):
                    yield Run(line, token.start(), positions[-1] + 1, value, positions, fits=True)


def codes_in(line: Line, text: str, *, is_prominent: bool = False) -> Iterator[Run]:
    """What could be a house's number though it fits no pattern: capitals and enough digits, and no date."""
    for found in _CODE.finditer(words.plain(text)):
        fewest = _FEWEST_AFTER_LETTERS if is_prominent and found[0][0].isalpha() else _FEWEST_IN_CODE
        if sum(map(str.isdigit, found[0])) >= fewest and not _DATE.fullmatch(found[0]):
            positions = [at for at in range(*found.span()) if found.string[at] not in " -/"]
            value = "".join(found.string[at] for at in positions).replace("*", words.UNREAD)
            yield Run(line, *found.span(), value, positions)


def _overlap(one: Run, other: Run) -> bool:
    return one.start < other.end and other.start < one.end


def blanked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = ";" * (end - start)
    return "".join(characters)


def _is_prefixed(digits: str, one: NumberFormat) -> bool:
    return len(digits) == len(one.prefix) + one.length and bool(one.prefix) and digits.startswith(one.prefix)


def is_grouped_as(one: NumberFormat, cuts: set[int]) -> bool:
    return any(cuts <= set(accumulate(grouping)) for grouping in one.groupings)


def _is_oddly_grouped(written: str, sizes: list[int], reader: str) -> bool:
    """Whether it is grouped unlike a shipment's number. OCR adds spaces and specks, so there it takes more."""
    marks = sum(map(written.count, "./,"))
    if reader == TEXT:
        return marks > 0 or len(set(sizes)) > 1
    return marks > 1 or (reader != SPOTTER and len(sizes) > 3 and len(set(sizes)) > 1)


def _is_group(word: Word) -> bool:
    """Whether a word is one or two groups of four. The lead counts because an IBAN starts with one such as BE68."""
    return word.is_plain and not word.trail and len(word.lead + word.digits) in (_GROUP, 2 * _GROUP)


def _is_long(word: Word) -> bool:
    return word.is_plain and not (word.lead or word.trail) and _GROUP < len(word.digits) < 2 * _GROUP


def _is_stub(word: Word, line: Line) -> bool:
    """Whether a word is the short end of a number in groups. The spotter often reads a box's edge as one digit."""
    return word.is_plain and not word.trail and (line.reader == SPOTTER) < len(word.digits) < _GROUP
