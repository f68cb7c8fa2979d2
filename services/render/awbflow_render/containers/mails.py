"""Takes a mail's attachments, its text and the mails that it forwards as members, or lists them as left out."""

import re

from awbflow.domain.containers import MAIL_TEXT, Contents, Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import SIGNED, TNEF
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import PrintText
from awbflow_render.containers import attachments, mime, smime, tnef
from awbflow_render.containers.body import printout
from awbflow_render.containers.body.pictures import Place, Role, role_of
from awbflow_render.containers.body.words import Words
from awbflow_render.containers.member_writer import Mail, MemberWriter
from awbflow_render.containers.message import Attachment, Message, Unreadable, is_blank

_SIGNED_SUFFIXES = re.compile(r"(?:\.p7[ms])+$", re.IGNORECASE)
_MISSING = "[a picture that did not come with the mail]"


def unpack(message: Message, packing: MemberWriter, print_text: PrintText) -> Contents:
    _Taking(message, None, packing.room.depth, packing, print_text).run()
    return packing.contents(message.sender)


def unpack_signed(data: bytes, packing: MemberWriter, print_text: PrintText) -> Contents:
    """Takes what is in a .p7m file: a mail's body and attachments, or one document."""
    if (inside := smime.signed_content(data)) is None:
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    if mime.is_entity(inside):
        return unpack(mime.read(inside, packing.most_parts), packing, print_text)
    packing.add(attachments.name_of(Attachment("", "", inside)), inside)
    return packing.contents()


class _Taking:
    """One mail. `depth` is how many more containers may be opened, counting itself."""

    def __init__(
        self, message: Message, outer: Mail | None, depth: int, packing: MemberWriter, print_text: PrintText
    ) -> None:
        if depth <= 0:
            raise BadDocument(Reason.NESTED_TOO_DEEP)
        self._message, self._depth, self._packing, self._print_text = message, depth, packing, print_text
        self._words = Words(message)
        mail = packing.with_mail(Mail.within(outer, message.subject, is_reply=message.is_reply))
        self._mail = packing.with_text(mail, self._words.fresh_text)
        self._pasted: dict[str, Attachment] = {}
        self._stand_ins = {
            source: _MISSING
            for source, (placed, place) in self._words.places.items()
            if place is Place.AMID_WORDS and not placed.is_link and (placed.width or 100) >= 100
        }
        self._members_before, self._forwarded = packing.count, 0

    def run(self) -> None:
        for part in self._message.parts:
            self._take(part)
        for source, picture in self._words.embedded_pictures():
            self._take_picture(picture, source)
        left_out = self._why_left_out()
        for source, picture in self._pasted.items():
            if left_out and self._place(source) is Place.THREAD:
                self._packing.skip(attachments.name_of(picture), Skip.QUOTED_PICTURE)
            elif left_out:
                self._packing.add(attachments.name_of(picture), picture.content, self._mail)
        pictures: printout.Pictures = self._stand_ins | {source: one.content for source, one in self._pasted.items()}
        if left_out is None and not self._is_empty():
            self._print(pictures)
        elif left_out and not is_blank(self._message.body):
            self._packing.skip(MAIL_TEXT, left_out)
        self._packing.describe(self._mail, printout.as_text(self._message, self._words, pictures, left_out))

    def _take(self, part: Attachment | Unreadable | Message) -> None:
        if isinstance(part, Message):
            part.is_automatic |= self._message.is_automatic  # a bounce returns the mail that it is about
            before = self._packing.count
            _Taking(part, self._mail, self._depth - 1, self._packing, self._print_text).run()
            self._forwarded += self._packing.count - before
        elif isinstance(part, Unreadable):
            self._packing.refuse(part.name, part.reason, self._mail)
        elif attachments.is_extra(part):
            self._packing.skip(attachments.name_of(part), Skip.MAIL_EXTRA)
        elif TNEF.starts(part.content) or SIGNED.starts(part.content):
            self._take(self._unwrapped(part))
        elif (source := self._words.source_of(part)) or attachments.may_be_of_the_body(part):
            self._take_picture(part, source or str(len(self._pasted)))
        elif part.name or part.content.strip():
            self._packing.add(attachments.name_of(part), part.content, self._mail)

    def _unwrapped(self, part: Attachment) -> Attachment | Unreadable | Message:
        try:
            if TNEF.starts(part.content):
                return tnef.read(part.content, self._packing.most_parts)
            inside = smime.signed_content(part.content)
        except BadDocument as unreadable:
            return Unreadable(attachments.name_of(part), unreadable.reason)
        if inside is None:
            return Attachment(part.name, "application/pkcs7-signature", b"")
        if mime.is_entity(inside):
            return mime.read(inside, self._packing.most_parts)
        return Attachment(_SIGNED_SUFFIXES.sub("", part.name), "", inside)

    def _take_picture(self, part: Attachment, source: str) -> None:
        placed, place = self._words.places.get(source, (None, Place.UNKNOWN))
        role, name = role_of(part.content, part.name, placed, place), attachments.name_of(part)
        self._stand_ins.pop(source, None)
        if role is Role.LOGO:
            self._packing.skip(name, Skip.SIGNATURE_LOGO)
        elif role is Role.PASTED:
            self._packing.expect(len(self._pasted) + 1, 0)
            self._pasted[source if source not in self._pasted else str(len(self._pasted))] = part
        elif part.name or part.content.strip():
            self._packing.add(name, part.content, self._mail)
            self._stand_ins |= {source: f"[{name}, which is filed by itself]"} if placed else {}

    def _why_left_out(self) -> Skip | None:
        attached = self._packing.count - self._members_before
        has_pasted = any(self._place(source) is not Place.THREAD for source in self._pasted)
        if self._message.is_automatic and not (attached > self._forwarded and self._words.say_more()):
            return Skip.AUTOMATIC_REPLY
        if not attached:
            return None
        if self._print_text is PrintText.NEVER:
            return Skip.NEVER_PRINTED
        is_wanted = self._print_text is PrintText.ALWAYS and not is_blank(self._message.body)
        lacks_picture = _MISSING in self._stand_ins.values()
        return None if is_wanted or has_pasted or lacks_picture or self._words.say_more() else Skip.ROUTINE_TEXT

    def _is_empty(self) -> bool:
        return not (self._message.subject.strip() or self._pasted or any(line.text for line in self._message.body))

    def _place(self, source: str) -> Place:
        return self._words.places[source][1] if source in self._words.places else Place.UNKNOWN

    def _print(self, pictures: printout.Pictures) -> None:
        mail = self._packing.with_text(self._mail, self._words.forwarded_text).as_its_text()
        try:
            pdf = printout.as_pdf(self._message, self._words, pictures, self._packing.most_pages, self._packing.step)
        except BadDocument as refused:
            self._packing.refuse(f"{MAIL_TEXT}.pdf", refused.reason, mail)
        else:
            self._packing.add(f"{MAIL_TEXT}.pdf", pdf, mail)
