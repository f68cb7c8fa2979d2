"""Finds known phrases on a page, whatever a reader did to their spaces and to a letter or two."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

from rapidfuzz.distance import Levenshtein

from awbflow.domain.reading import TEXT, Line
from awbflow_match.thresholds import ERRORS_FROM_LENGTHS, SHORT_CAPTION

Meaning = TypeVar("Meaning")

_LOOKALIKES = {"0": "O", "1": "I", "5": "S", "8": "B", "Ł": "L", "Đ": "D", "Ø": "O"}
_EAST_ASIAN = "\u2e80"
_STRAY_LAST_LETTER = re.compile(r"\w\w[ :#.]+\w$")
_GLUED_NUMBER_WORDS = ("NO", "NR", "NUM", "ID")


class _Folding(dict[int, str | None]):
    """For str.translate: a letter or digit becomes one plain capital, and the rest but # is dropped."""

    def __missing__(self, code: int) -> str | None:
        plain = _plain(chr(code))
        self[code] = _LOOKALIKES.get(plain, plain) if plain.isalnum() or plain in "#\n" else None
        return self[code]


_FOLDING = _Folding()


def fold(text: str) -> str:
    return text.translate(_FOLDING)


class _Capitals(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = {"Zs": " ", "Cc": " ", "Cf": " ", "Pd": "-"}.get(
            unicodedata.category(character), _plain(character)
        )
        return self[code]


_CAPITALS = _Capitals(zip(map(ord, "ŁłØøĐđ\u2019"), "LLOODD'", strict=True))


def capitals(text: str) -> str:
    """The text in capitals without accents, as the spotter writes it. Each character keeps its place."""
    return text.translate(_CAPITALS)


def _plain(character: str) -> str:
    return unicodedata.normalize("NFKC" if character >= _EAST_ASIAN else "NFKD", character)[0].upper()[0]


class PhraseMatch(NamedTuple, Generic[Meaning]):
    line: int
    start: int
    end: int
    meaning: Meaning


class PageText:
    """A page's lines folded into one string, so that each phrase costs one search and not one a line."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        folded = fold("\n".join(line.text.replace("\n", " ") for line in lines))
        self.folded = folded
        self.starts = [0, *accumulate(len(one) + 1 for one in folded.split("\n"))]
        self.is_exact = all(line.reader == TEXT for line in lines)
        self._kept: dict[int, list[int]] = {}

    def line_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def span(self, line: int, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of the folded page is in its line's own text."""
        if line not in self._kept:
            text = self.lines[line].text.replace("\n", " ")
            self._kept[line] = [at for at, character in enumerate(text) if _FOLDING[ord(character)]]
        kept, offset = self._kept[line], self.starts[line]
        return kept[start - offset], kept[end - offset - 1] + 1


class Phrases(Generic[Meaning]):
    def __init__(self, phrases: Mapping[Meaning, Iterable[str]]) -> None:
        self._meanings = {fold(phrase): meaning for meaning, some in phrases.items() for phrase in some}
        # However its errors fall, one of a phrase's pieces is spelt right. So only those places need a closer look.
        self._pieces: dict[str, list[tuple[str, int]]] = {}
        for phrase in self._meanings:
            if errors := _errors_allowed(phrase):
                for start, end in pairwise(len(phrase) * cut // (errors + 1) for cut in range(errors + 2)):
                    self._pieces.setdefault(phrase[start:end], []).append((phrase, start))

    def find(self, page: PageText) -> list[PhraseMatch[Meaning]]:
        """The phrases on a page, in order. Of those that overlap, the one with most letters right is taken."""
        taken: set[int] = set()
        found = []
        hits = {*self._spelt_right(page), *(() if page.is_exact else self._misspelt(page))}
        for _, start, end, phrase in sorted(hits):
            if taken.isdisjoint(range(start, end)):
                line = page.line_at(start)
                text, span = page.lines[line].text, page.span(line, start, end)
                is_misspelt = page.folded[start:end] != phrase
                if end - start < len(phrase):
                    span = _with_wrong_ends(text, *span)
                if _stands_as_words(phrase, text, *span, is_misspelt=is_misspelt):
                    taken.update(range(start, end))
                    found.append(PhraseMatch(line, *span, self._meanings[phrase]))
        return sorted(found, key=lambda one: (one.line, one.start))

    def _spelt_right(self, page: PageText) -> Iterator[tuple[int, int, int, str]]:
        for phrase in self._meanings:
            if phrase in page.folded:
                yield from ((-len(phrase), at, at + len(phrase), phrase) for at in _everywhere(phrase, page.folded))

    def _misspelt(self, page: PageText) -> Iterator[tuple[int, int, int, str]]:
        text = page.folded
        for piece, phrases in self._pieces.items():
            if piece not in text:
                continue
            for at in _everywhere(piece, text):
                for phrase, offset in phrases:
                    if near := _nearest(phrase, text, at - offset):
                        errors, _, start, end = near
                        if errors and page.lines[page.line_at(start)].reader != TEXT:
                            yield 2 * errors - len(phrase), start, end, phrase


def _errors_allowed(phrase: str) -> int:
    return bisect_right(ERRORS_FROM_LENGTHS, len(phrase))


def _everywhere(phrase: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(phrase, at + 1)) >= 0:
        yield at


def _nearest(phrase: str, text: str, about: int) -> tuple[int, int, int, int] | None:
    """The best fuzzy match as errors, length, start and end. The shortest wins a tie, so that it eats no digit."""
    most, length = _errors_allowed(phrase), len(phrase)
    around = text[max(0, about - most) : about + length + most]
    if Levenshtein.distance(phrase, around, weights=(0, 1, 1), score_cutoff=most) > most:
        return None
    tries = (
        (Levenshtein.distance(phrase, text[start:end]), end - start, start, end)
        for start in range(max(0, about - most), about + most + 1)
        for end in range(start + length - most, min(start + length + most, len(text)) + 1)
        if "\n" not in text[start:end]
    )
    best = min(tries, default=None)
    return best if best and best[0] <= most else None


def _with_wrong_ends(text: str, start: int, end: int) -> tuple[int, int]:
    """Takes in a wrong first or last letter."""
    before, after = text[max(0, start - 2) : start].rjust(2), text[end : end + 2].ljust(2)
    return start - (before[1].isalpha() and not before[0].isalpha()), end + (after[0].isalpha() > after[1].isalpha())


def _stands_as_words(phrase: str, text: str, start: int, end: int, *, is_misspelt: bool) -> bool:
    written, before, after = text[start:end], text[start - 1 : start], text[end : end + 3]
    if 2 * sum(map(str.isalpha, written)) <= len(phrase):
        return False  # digits that only look like its letters
    if _belongs_to_number(written[0], written[1:2], before) or _belongs_to_number(
        written[-1], written[-2:-1], after[:1]
    ):
        return False  # or "AWB 5000…" would be "AWBs" and a shorter number
    if phrase[0] >= _EAST_ASIAN:  # which is written without spaces
        return True
    if len(phrase) > SHORT_CAPTION:  # it may end a compound, but "export packing" holds no "tracking"
        return not before.isalpha() or (written.isalnum() and not is_misspelt)
    if _STRAY_LAST_LETTER.search(written):
        return False  # or "AWB: S2701001" would be "AWBs" and a shorter number
    return not before.isalnum() and (not after[:1].isalpha() or fold(after).startswith(_GLUED_NUMBER_WORDS))


def _belongs_to_number(edge: str, inside: str, outside: str) -> bool:
    """Whether a phrase's first or last character is a digit that belongs with what is beside the phrase."""
    return edge.isdigit() and (outside.isdigit() or not inside.isalpha())
