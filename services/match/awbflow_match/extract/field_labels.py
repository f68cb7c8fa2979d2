"""Finds field labels such as "AWB no.", and tells a caption from a title or from the same words in a sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from awbflow.domain.formats import named
from awbflow.domain.house_numbers import patterns_among
from awbflow.domain.layout import Frame, frame
from awbflow.domain.policy import Rules
from awbflow.domain.reading import Line
from awbflow_match.extract import layout
from awbflow_match.extract.phrases import PageText, PhraseMatch, Phrases, fold
from awbflow_match.extract.vocabulary import FORWARDERS_TERMS, NUMBER_WORDS, TERMS, Term
from awbflow_match.thresholds import SENTENCE_WORDS

_NUMBER_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_ENDING = re.compile(
    rf"(?:\(s\))?[ .)-]{{0,3}}(?P<word>(?:{_NUMBER_WORD}|n\.?[0º°*]|n\.o|n[a-z]m[a-z0-9]{{2}}r)(?![a-z]))?(?:\(s\))?"
    r"(?:[ .]{0,3}(?:[&/]|and) ?date\b)?"  # "AWB no. & date" announces the number, and no date
    r"[ .]{0,3}(?P<mark>[#:\uff1a№][ #:]{0,3})?",
    re.IGNORECASE,
)
_WITH_NUMBER_WORD = re.compile(r"^NUMER|(?:NO|NR|NUMBER|NUMMER|ID|#)$")
_WORD_BEFORE = re.compile(r"\b(?:n\.?[o°º*]|nro?|n[uú]m|n[uú]m[eé]ro)\.? ?(?:d[eia] |d['\u2019])?$", re.IGNORECASE)
_ARTICLE_BEFORE = re.compile(r"\b(?:the|this|your|our|any|each|an?) $", re.IGNORECASE)
_CONTEXT = 120
"""Characters to either side that are looked at."""


class LabelStyle(Enum):
    CAPTION = auto()
    """With "no.", a colon or a #."""
    BARE = auto()
    SENTENCE = auto()


@dataclass(eq=False)
class Label:
    """Words that may say what a number is."""

    line: Line
    start: int
    end: int
    term: Term
    style: LabelStyle
    has_mark: bool

    @cached_property
    def frame(self) -> Frame:
        return layout.part(self.line, self.start, self.end)

    @property
    def is_contrary(self) -> bool:
        return self.term in (Term.CONTRARY, Term.DOCUMENT)

    @property
    def is_alone(self) -> bool:
        return len(self.line.text) - (self.end - self.start) <= 2

    @property
    def is_firm(self) -> bool:
        """Whether it is there to announce a value, unlike a title or a name."""
        if self.style is LabelStyle.BARE:
            return self.term not in (Term.NAME, Term.HOUSE_NAME, Term.CARRIER, Term.CONTRARY) and self.is_alone
        return self.style is LabelStyle.CAPTION and self.term is not Term.CARRIER


class LabelFinder:
    def __init__(self, rules: Rules) -> None:
        carriers = [name for one in named(rules.formats) for name in one.carriers]
        terms = {Term.CARRIER: tuple(carriers), **TERMS}
        # A site's own captions come last, so that they outrank the same words in any other meaning.
        terms[Term.ABBREVIATION] = (*terms.pop(Term.ABBREVIATION), *rules.captions)
        for term, more in FORWARDERS_TERMS.items() if patterns_among(named(rules.formats)) else ():
            terms[term] = (*terms.get(term, ()), *more)
        self._phrases = Phrases(terms)

    def on(self, page: PageText) -> Iterator[Label]:
        before = None
        for found in self._phrases.find(page):
            label = _label(page.lines[found.line], found)
            if label and not (before and before.line is label.line and found.start < before.end):
                yield (before := label)


def ending_of(text: str, end: int) -> tuple[int, bool, bool]:
    """Where a caption ends with its "no.:", whether it has such a word, and whether such a mark."""
    ending = _ENDING.match(text, end)
    assert ending  # all of it is optional
    has_word, has_mark = bool(ending["word"]), bool(ending["mark"])
    return ending.end() if has_word or has_mark else end, has_word, has_mark


def has_number_word(text: str, start: int, end: int) -> bool:
    """Whether a caption has its "no." before it or within it, as "N° de facture" and "Rechnungsnummer" do."""
    return bool(
        _WORD_BEFORE.search(text[max(0, start - 12) : start]) or _WITH_NUMBER_WORD.search(fold(text[start:end]))
    )


def second_lines(labels: Sequence[Label], lines: Sequence[Line]) -> Iterator[Label]:
    """Labels that wrap: a narrow column has "Tracking" on one line, and the caption is "number" on the next."""
    endings = layout.Rows((frame(line.box, line.turn), line) for line in lines if _is_ending(line.text))
    for label in labels:
        if label.style is LabelStyle.BARE and label.is_alone and not label.is_contrary:
            here = label.frame
            for there, line in endings.between(here.bottom, here.bottom + layout.em(label.line)):
                if line.turn == label.line.turn and here.along(there) > 0:
                    yield Label(line, 0, len(line.text), label.term, LabelStyle.CAPTION, ending_of(line.text, 0)[2])


def _is_ending(text: str) -> bool:
    end, has_word, _ = ending_of(text, 0)
    return has_word and end == len(text)


def _label(line: Line, found: PhraseMatch[Term]) -> Label | None:
    text = line.text
    end, has_word, has_mark = ending_of(text, found.end)
    before, after = text[max(0, found.start - _CONTEXT) : found.start], text[end : end + _CONTEXT]
    word_before = _WORD_BEFORE.search(before[-12:])
    has_word = has_word or has_number_word(text, found.start, end)
    if (found.meaning is Term.SHIPMENT and not has_word) or (
        found.meaning in (Term.DOCUMENT, Term.HOUSE_WORD) and not (has_word or has_mark)
    ):
        return None
    is_wordy = sum(word.isalpha() for word in f"{before} x {after}".split()) >= SENTENCE_WORDS
    if not has_mark and (is_wordy or _ARTICLE_BEFORE.search(before)):
        manner = LabelStyle.SENTENCE
    else:
        manner = LabelStyle.CAPTION if has_word or has_mark else LabelStyle.BARE
    return Label(line, found.start - len(word_before[0] if word_before else ""), end, found.meaning, manner, has_mark)
