"""Tells what the sender of a mail wrote from the thread that it quotes.

Quotations are told mostly by their shape, since each mail program marks them in its user's language.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from awbflow_render.containers.body.lines import Line

_ADDRESS = re.compile(r"\w@\w")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)|\b\d\d?[./-]\d\d?[./-]\d\d\b")
_HEADER = re.compile(r"\*?[^\W\d_]+(?:[ -][^\W\d_]+){0,2} ?[:：]")  # noqa: RUF001
_BANNER = re.compile(r"-{2,} ?[^\W\d_][^\d]{1,40}?-{2,}")
_ENDS_IN_COLON = re.compile(r"[:：]$")  # noqa: RUF001
_LONG_NUMBER = re.compile(r"\d{7}|\d{4}[ -]\d{4}")
_WROTE = re.compile(
    r"wrote|schrieb|écrit|escri|escrev|scritto|schreef|skrev|napis|pisze|naps|yazd|kirjoitti|写道|寫道|пише|έγραψε",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"\*?(?:subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|[eä]mne|aihe|temat|předmět|tárgy|konu"
    r"|тема|θέμα|主题|主旨|件名|제목) ?[:：]",  # noqa: RUF001
    re.IGNORECASE,
)
_FROM = re.compile(
    r"\*?(?:from|von|de|da|van|från|fra|lähettäjä|od|feladó|kimden|от(?: кого)?|από"
    r"|发件人|寄件者|差出人|送信者|보낸 ?사람)"
    r" ?[:：]",  # noqa: RUF001
    re.IGNORECASE,
)
_FROM_IN_ANY_LANGUAGE = re.compile(r"\*?[^\W\d_]{2,20} ?:\*? ?(?:[^:<\[]{0,60}[<\[])?\S{1,80}@\S{1,100}")
_SAYS_WHO = re.compile(rf"{_WROTE.pattern}|<\s*\S{{1,64}}@", re.IGNORECASE)
_SENTENCE_ENDS = re.compile(r"(?:\w{4}|[.,]\d\d)[.!?](?: [^\d\s]|[A-Z])")
_CLOCK = re.compile(r"\d[:.h]\d\d\b(?![.\d])")
_HEADERS_A_BLOCK, _FEWEST_HEADERS, _LONGEST_HEADER = 8, 2, 300
_RULE_OR_INTRODUCTION = re.compile(
    r"[-_=]{8,}|[^:]{0,20}(?:forward|weitergeleitet|transféré|réexpédi|reenviad)[^:]{0,30}:", re.I
)


def own_lines(lines: Sequence[Line]) -> list[int]:
    """Which lines are the sender's. An answer may stand between or under marked ones. An unmarked thread runs on."""
    end = next((at for at, line in enumerate(lines) if line.starts_thread), len(lines))
    written = [(at, ">" if line.is_quoted else line.text) for at, line in enumerate(lines[:end]) if line.text]
    left_out = {at for at, line in enumerate(lines) if line.is_quoted}
    for place, (at, line) in enumerate(written):
        ahead = [one for _, one in written[place : place + _HEADERS_A_BLOCK]]
        if at in left_out:
            continue
        if length := _attribution(ahead):
            runs_on = bool(_SENTENCE_ENDS.search(_YEAR.split(line)[0]))  # some phones put no break before it
            if ahead[length:] and ahead[length] != ">":
                end = at + runs_on
                break
            left_out.update(one for one, _ in written[place + runs_on : place + length])
        elif _starts_headers(ahead) or (_BANNER.fullmatch(line) and ahead[1:] and _may_open_headers(ahead[1:])):
            end = at
            break
        elif _RULE_OR_INTRODUCTION.fullmatch(line) and ahead[1:2] == [">"]:
            left_out.add(at)
    return [at for at in range(end) if at not in left_out]


def quoted_mail(lines: Sequence[Line], own: Sequence[int]) -> list[Line]:
    """The rest of the lines, as the body of the mail that they quote: unmarked, and without its headers."""
    taken = set(own)
    rest = [replace(one, is_quoted=False, starts_thread=False) for at, one in enumerate(lines) if at not in taken]
    written = [at for at, one in enumerate(rest) if one.text][: 2 * _HEADERS_A_BLOCK]
    texts, place = [rest[at].text for at in written], 0
    while texts[place:] and (_BANNER.fullmatch(texts[place]) or _RULE_OR_INTRODUCTION.fullmatch(texts[place])):
        place += 1
    ahead = texts[place : place + _HEADERS_A_BLOCK]
    if ahead and _starts_headers(ahead):
        place += next((at for at, one in enumerate(ahead, 1) if _SUBJECT.match(one)), 1)
        while texts[place:] and written[place] == written[place - 1] + 1 and _is_of_an_envelope(texts[place]):
            place += 1
    elif ahead:
        place += _attribution(ahead)
    return rest[written[place - 1] + 1 :] if place else rest


def last_subject(lines: Sequence[Line]) -> str | None:
    """That of the mail which is quoted first, if it is quoted with its headers."""
    return next((line.text for line in lines if _SUBJECT.match(line.text)), None)


def _is_of_an_envelope(line: str) -> bool:
    return bool(_HEADER.match(line) and (_ADDRESS.search(line) or _YEAR.search(line)))


def _attribution(ahead: list[str]) -> int:
    """How many lines say who wrote and when, as "On DATE, NAME wrote:" does. Some programs wrap it."""
    for length in 1, 2:
        text, is_before_a_quote = " ".join(ahead[:length]), "".join(ahead[length:]).startswith(">")
        names_a_writer = _SAYS_WHO.search(text) or (is_before_a_quote and _CLOCK.search(text))
        if _ENDS_IN_COLON.search(text) and _YEAR.search(ahead[0]) and names_a_writer:
            is_above_one = length == 2 and _attribution(ahead[1:2] + ahead[2:3] * is_before_a_quote)
            return 0 if _has_long_number(text) or is_above_one else length
    return 0


def _starts_headers(ahead: list[str]) -> bool:
    """Whether these are a quoted mail's From, Sent, To and Subject, and no list of a shipment's details.

    They have a subject, or start with an address and have a date or another address.
    """
    if not _may_open_headers(ahead):
        return False
    every = [line for line in ahead if _HEADER.match(line)]
    headers = list(takewhile(lambda line: _SUBJECT.match(line) or not _has_long_number(line), every))
    if len(headers) < _FEWEST_HEADERS or headers[0] != ahead[0]:
        return False
    addresses, is_dated = sum(bool(_ADDRESS.search(line)) for line in headers), any(map(_YEAR.search, headers))
    if any(map(_SUBJECT.match, headers)):
        return bool(addresses) or is_dated or not _SUBJECT.match(headers[0])
    return len(headers) > _FEWEST_HEADERS and bool(_ADDRESS.search(headers[0])) and (is_dated or addresses > 1)


def _may_open_headers(ahead: list[str]) -> bool:
    """Whether the first line can be their first, and is no line such as "PS: …" that stands just above them."""
    if _SUBJECT.match(ahead[0]):
        return True
    before_subject = takewhile(lambda line: not _SUBJECT.match(line), ahead[1:])
    names_a_sender = _FROM.match(ahead[0]) or _FROM_IN_ANY_LANGUAGE.fullmatch(ahead[0])
    return bool(names_a_sender) and not any(map(_FROM.match, before_subject))


def _has_long_number(line: str) -> bool:
    return any(_LONG_NUMBER.search(part) for part in re.split(r"\S*@\S*", line[:_LONGEST_HEADER]))
