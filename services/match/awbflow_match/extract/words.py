"""Cuts a line into chains of words that are made of digits. Every step keeps each character where it was."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from awbflow.domain.long_forms import FILLER

UNREAD = "?"


class _Plain(dict[int, str]):
    """For str.translate: every script's digits, and every kind of space and dash, become ASCII's."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        self[code] = str(int(character)) if kind == "Nd" else {"Zs": " ", "Cf": " ", "Pd": "-"}.get(kind, character)
        return self[code]


_PLAIN = _Plain(
    str.maketrans(dict.fromkeys("\u2043\u2212\u30fc\xad", "-") | dict.fromkeys("\t\n", " ") | {UNREAD: "*"})
)
_SLIPS = dict(zip("OoQDIlLSsBZG", "000011155826", strict=True))
_MIXED = re.compile(r"\b(?=[A-Za-z]*[0-9])(?![0-9]+\b(?!\*))[0-9A-Za-z]+(?:\*{1,2}[0-9A-Za-z]+)*", re.ASCII)
_INNER_LETTERS = re.compile(r"(?<=[0-9])[A-Za-z*]{1,2}(?=[0-9])")
_SPECKLED = re.compile(r"(?<![0-9])[0-9]{2}(?:(?:[ -]|[ -]?[.,:;'*]|[.,:;'*][ -])?[0-9]){8}[0-9]{2}(?![0-9])")
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

_BREAK = re.compile(
    r"""(?<=[A-Za-z]{2})\. | \.(?=[A-Za-z]{2})     # No.123, and the end of a sentence
      | (?<=[0-9]{10})[/-](?=[0-9]{10})            # two numbers
      | (?: (?<=[0-9]{10}) | (?<=[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}) )
        (?: / (?= (?:[0-9]{3}[ -])? (?:[0-9]{4}[ -]?){2} [0-9]{4} )               # two in groups, or with prefixes
          | [/,] (?= [0-9]{1,2}[-./][0-9]{1,2}[-./]20[0-9]{2} (?![0-9]) ) )       # a number and its date
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[0-9A-Za-z?]+(?:[-./_][0-9A-Za-z?]+)*(?:,[0-9]{2}(?![0-9,]))?")
_DIGITS = re.compile(r"[0-9?]+(?:[-./_,][0-9?]+)*")
_GAP = re.compile(rf" {{1,2}}| {{0,2}}- {{0,2}}|{FILLER}+")
_SEPARATORS = str.maketrans("", "", "-./_,")


class Word(NamedTuple):
    start: int
    end: int
    written: str
    """The digits and any separators between them, from start to end."""
    digits: str
    lead: str
    """What is stuck to its front."""
    trail: str

    @property
    def is_plain(self) -> bool:
        return self.written == self.digits


def plain(text: str) -> str:
    return text.replace(UNREAD, "*") if text.isascii() and text.isprintable() else text.translate(_PLAIN)


def letters_as_digits(text: str, lengths: frozenset[int]) -> str:
    """Letters among digits become the digits they look like, or else a question mark."""

    def mend(found: re.Match[str]) -> str:
        word = found[0]
        core = word.strip(_LETTERS)
        if 2 * sum(map(str.isdigit, word)) < len(word):
            return word
        if len(core) not in lengths and all(letter in _SLIPS for letter in word.replace(core, "", 1)):
            word = "".join(_SLIPS.get(character, character) for character in word)
        return _INNER_LETTERS.sub(lambda inner: "".join(_SLIPS.get(letter, UNREAD) for letter in inner[0]), word)

    return _SPECKLED.sub(_without_speck, _MIXED.sub(mend, text))


def _without_speck(found: re.Match[str]) -> str:
    """Blanks a lone mark among digits, since dust reads as punctuation. Codes and amounts have two."""
    cleaned, marks = re.subn("[^0-9 -]", " ", found[0])
    return cleaned if marks == 1 else found[0]


def chains(text: str) -> Iterator[list[Word]]:
    """Words with nothing but a space between one's digits and the next's."""
    chain: list[Word] = []
    for found in _WORD.finditer(_BREAK.sub(";", text)):
        if word := _word(found):
            if chain and not _GAP.fullmatch(text, chain[-1].end, word.start):
                yield chain
                chain = []
            chain.append(word)
    if chain:
        yield chain


def _word(found: re.Match[str]) -> Word | None:
    text = found[0]
    if text.isdigit():
        return Word(found.start(), found.end(), text, text, "", "")
    if text.isalpha() or not (longest := max(_DIGITS.finditer(text), key=lambda one: len(one[0]), default=None)):
        return None
    (start, end), written = longest.span(), longest[0]
    digits = written.translate(_SEPARATORS)
    return Word(found.start() + start, found.start() + end, written, digits, text[:start], text[end:])
