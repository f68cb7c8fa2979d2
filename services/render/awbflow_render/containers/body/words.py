"""Finds a sender's words in a mail's body, with those of the mail that it forwards, and whether they say anything."""

import base64
import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from awbflow.domain.mail_wording import is_forward, is_reply
from awbflow_render.containers.body import fresh_text, routine, thread
from awbflow_render.containers.body.lines import Line, Placed
from awbflow_render.containers.body.pictures import Place
from awbflow_render.containers.message import Attachment, Message, is_blank

_MOST_FORWARDED = 10
_SEE_BELOW = re.compile(
    r"\b(?:below|in-?line|in red|unten|dessous|abajo|sotto|abaixo|hieronder|poniżej|aşağ\w+|ниже)\b"
    "|如下|下面|下記|아래",
    re.IGNORECASE,
)


class Words:
    def __init__(self, message: Message) -> None:
        self._message, lines = message, message.body
        self.own = thread.own_lines(lines)
        self.fresh_text = fresh_text.of(lines, self.own)
        self.is_forward = is_forward(message.subject) or not (message.is_reply or is_reply(message.subject))
        """What it quotes is new to us. So it is in any mail that is no reply."""
        self._mails = [(lines, self.own)]
        while len(self._mails) <= (_MOST_FORWARDED if self.is_forward else 1):
            if is_blank(quoted := thread.quoted_mail(*self._mails[-1])):
                break
            self._mails.append((quoted, thread.own_lines(quoted)))
        self._new = self._mails if self.is_forward else self._mails[:1]
        self.places: dict[str, tuple[Placed, Place]] = {}
        """Of each picture, by its source."""
        for placed, place in self._pictures():
            self.places.setdefault(placed.source, (placed, place))
        self._by_id = {unquote(source).removeprefix("cid:").lower(): source for source in self.places}

    @property
    def forwarded_text(self) -> str:
        return fresh_text.of(*self._new[1]) if self._new[1:] else ""

    @property
    def needs_thread(self) -> bool:
        """Whether the quoted thread may hold what the sender has to say."""
        own = (self._message.body[at].text for at in self.own)
        return self.is_forward or self._may_answer_in_thread() or any(map(_SEE_BELOW.search, own))

    def say_more(self) -> bool:
        """Whether they say more than a greeting, a pointer to the attachments and a signature, or may."""
        subject, sender = self._message.subject, self._message.sender
        if (routine.says_more(subject) and self._is_subject_new()) or self._quotes_a_question():
            return True
        judged = self._mails if self._may_answer_in_thread() else self._new
        texts = ([lines[at].text for at in own] for lines, own in judged)
        return len(judged) > _MOST_FORWARDED or not all(routine.is_routine(one, sender) for one in texts)

    def source_of(self, attachment: Attachment) -> str | None:
        """How the body refers to it, if it does."""
        names = filter(None, (attachment.content_id.strip("<>").lower(), attachment.name.lower()))
        return next((self._by_id[name] for name in names if name in self._by_id), None)

    def embedded_pictures(self) -> Iterator[tuple[str, Attachment]]:
        """Those whose bytes are in the body itself, each with its source."""
        for source in self.places:
            head, _, encoded = source.partition(",")
            if head.lower().startswith("data:") and head.lower().endswith("base64"):
                with suppress(binascii.Error, ValueError):
                    yield source, Attachment("", "", base64.b64decode(unquote(encoded) + "=="), is_in_body=True)

    def _is_subject_new(self) -> bool:
        """A reply's is only if the thread shows that it was another."""
        if not is_reply(subject := self._message.subject):
            return True
        earlier = thread.last_subject(self._message.body)
        return earlier is not None and not set(re.findall(r"\w{4,}", subject.lower())) <= {
            *re.findall(r"\w+", earlier.lower()),
            "external",
        }

    def _quotes_a_question(self) -> bool:
        """In an unmarked thread, its answer cannot be told from it."""
        if not self._mails[1:] or any(one.is_quoted for one in self._message.body):
            return False
        quoted, theirs = self._mails[1]
        return routine.asks_for_facts([quoted[at].text for at in theirs])

    def _may_answer_in_thread(self) -> bool:
        """Whether an unmarked thread has no word above it, or some words of the last mail in a thread stand out."""
        if not self._mails[1:]:
            return False
        (lines, own), (quoted, theirs) = self._mails[:2]
        if not any(lines[at].text for at in own) and not any(one.is_quoted for one in lines):
            return True
        end = routine.signature_start([quoted[at].text for at in theirs], "")
        written = [quoted[at] for at in theirs[:end]]
        return any(one.is_highlighted for one in written) or len({ink for one in written for ink in one.inks}) > 1

    def _pictures(self) -> Iterator[tuple[Placed, Place]]:
        for lines, own in self._new:
            yield from _placed_in([lines[at] for at in own], self._message.sender)
        yield from ((one, Place.THREAD) for line in self._message.body for one in line.pictures)


def _placed_in(lines: list[Line], sender: str) -> Iterator[tuple[Placed, Place]]:
    signature = routine.signature_start([line.text for line in lines], sender)
    first = next((at for at, line in enumerate(lines) if line.text), len(lines))
    introduced = False
    for at, line in enumerate(lines):
        introduced = line.text.endswith((":", "\uff1a")) if line.text else introduced
        is_amid_words = first <= at and (signature < len(lines) or introduced)
        place = Place.SIGNATURE if at >= signature else Place.AMID_WORDS if is_amid_words else Place.UNKNOWN
        yield from ((one, place) for one in line.pictures)
