"""Decides which of a mail's attachments are paperwork, whichever way the mail was saved."""

import mimetypes
import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from math import inf

from PIL import Image

from awbflow.domain.containers import Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import KINDS, OLE
from awbflow.domain.outcomes import Reason
from awbflow_render.containers import tnef
from awbflow_render.containers.member_writer import Mail, MemberWriter

Image.init()  # its plugins can't be imported once the sandbox is locked
Image.MAX_IMAGE_PIXELS = None  # only the size is read
_TYPES = mimetypes.MimeTypes()

_EXTRAS = re.compile(
    r"application/(x-)?(pkcs7-signature|pgp-signature|pgp-keys|ics|applefile)|text/(calendar|(x-)?vcard|rfc822-headers)"
    r"|message/(global-)?(delivery-status|disposition-notification|headers)"
)
_EXTRA_NAMES = re.compile(r".*\.(p7s|vcf|ics)|ATT\d+\.(txt|html?)|oledata\.mso|image\d+\.[we]mz", re.IGNORECASE)
_NAMED_BY_OUTLOOK = re.compile(r"image\d{3,}\.\w+|Outlook-.*|~WRD\d+\.jpg")  # forwarding turns logos into attachments
_SMALLEST_PAGE = 300  # pixels on the shorter side; a 4 by 6 inch label has more at 75 dpi
_SMALLEST_SQUARE_PAGE = 450  # on the longer side


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    content: bytes
    is_in_body: bool


def take(attachment: Attachment, mail: Mail, depth: int, packing: MemberWriter) -> None:
    """Adds, skips or unwraps an attachment. `depth` is how many more containers may be opened, counting its mail."""
    name = attachment.name or _name_for(attachment)
    is_labelled_extra = _EXTRAS.fullmatch(attachment.media_type) or _EXTRA_NAMES.fullmatch(name)
    if attachment.content.startswith(tnef.SIGNATURE):
        try:
            winmail = tnef.read(attachment.content, packing.most_parts)
        except BadDocument as unreadable:
            packing.refuse(name, unreadable.reason, mail)
        else:
            take_winmail(winmail, mail, depth, packing)
    elif is_labelled_extra and not is_document(attachment.content):
        packing.skip(name, Skip.MAIL_EXTRA)
    elif (attachment.is_in_body or _NAMED_BY_OUTLOOK.fullmatch(name)) and _is_too_small_for_a_page(attachment):
        packing.skip(name, Skip.SIGNATURE_LOGO)
    elif attachment.name or (attachment.content and not attachment.content.isspace()):
        packing.add(name, attachment.content, mail)


def take_winmail(winmail: tnef.Winmail, outer: Mail | None, depth: int, packing: MemberWriter) -> None:
    """Takes the attachments in a winmail.dat as the mail's own, since it is only a wrapping."""
    if depth <= 0:
        raise BadDocument(Reason.NESTED_TOO_DEEP)
    mail = outer if outer and winmail.subject in outer.subject else Mail.within(outer, winmail.subject)
    for part in winmail.parts:
        if part.content is None:
            packing.refuse(part.name, Reason.NOT_A_DOCUMENT, mail)
        else:
            take(Attachment(part.name, part.media_type, part.content, part.is_in_body), mail, depth - 1, packing)


def is_document(content: bytes) -> bool:
    """Whether it starts as a PDF, image, ZIP or TNEF file does, whatever it is labelled as."""
    return any(kind.starts(content) for kind in KINDS if kind is not OLE)  # which Outlook keeps a body's objects in


def _name_for(attachment: Attachment) -> str:
    media_type = "application/pdf" if attachment.content.startswith(b"%PDF-") else attachment.media_type
    return f"attachment{_TYPES.guess_extension(media_type) or ''}"


def _is_too_small_for_a_page(attachment: Attachment) -> bool:
    """Judged by its own pixels, not its size in the mail: a phone shows a photographed page as a thumbnail."""
    sides: tuple[float, float] = inf, inf
    with (
        suppress(OSError, ValueError),
        Image.open(BytesIO(attachment.content), formats=("PNG", "JPEG", "GIF", "BMP")) as image,
    ):
        sides = image.size
    return min(sides) < _SMALLEST_PAGE or max(sides) < _SMALLEST_SQUARE_PAGE or attachment.media_type == "image/svg+xml"
