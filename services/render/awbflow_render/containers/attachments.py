"""Which parts of a mail are paperwork, whichever way the mail was saved."""

import mimetypes
import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from math import inf

from PIL import Image

from awbflow.domain.containers import Skip
from awbflow_render.containers.packing import Packing

Image.init()  # its plugins can't be imported once the sandbox is locked
Image.MAX_IMAGE_PIXELS = None  # only the size is read
_TYPES = mimetypes.MimeTypes()

_EXTRAS = re.compile(
    r"application/(x-)?(pkcs7-signature|pgp-signature|pgp-keys|ics)|text/(calendar|(x-)?vcard|rfc822-headers)"
    r"|message/(delivery-status|disposition-notification)"
)
_EXTRA_NAMES = re.compile(r".*\.(p7s|vcf|ics)|ATT\d+\.(txt|html?)", re.IGNORECASE)
_NAMED_BY_OUTLOOK = re.compile(r"image\d{3,}\.\w+|Outlook-.*|~WRD\d+\.jpg")  # forwarding turns logos into attachments
_SMALLEST_PAGE = 300  # pixels on the shorter side; a 4 by 6 inch label has more at 75 dpi
_SMALLEST_SQUARE_PAGE = 450  # on the longer side


@dataclass(frozen=True)
class Attachment:
    name: str
    media_type: str
    content: bytes
    is_in_body: bool


def take(attachment: Attachment, subject: str | None, packing: Packing) -> None:
    name = attachment.name or f"attachment{_TYPES.guess_extension(attachment.media_type) or ''}"
    if _EXTRAS.fullmatch(attachment.media_type) or (_EXTRA_NAMES.fullmatch(name) and not _is_pdf(attachment)):
        packing.skip(name, Skip.MAIL_EXTRA)
    elif (attachment.is_in_body or _NAMED_BY_OUTLOOK.fullmatch(name)) and _is_too_small_for_a_page(attachment):
        packing.skip(name, Skip.SIGNATURE_LOGO)
    else:
        packing.add(name, attachment.content, subject)


def _is_pdf(attachment: Attachment) -> bool:
    return attachment.content.startswith(b"%PDF-")


def _is_too_small_for_a_page(attachment: Attachment) -> bool:
    """By its own pixels. How large the mail shows it says nothing: a phone shows a photographed page as a thumbnail."""
    sides: tuple[float, float] = inf, inf
    with (
        suppress(OSError, ValueError),
        Image.open(BytesIO(attachment.content), formats=("PNG", "JPEG", "GIF")) as image,
    ):
        sides = image.size
    return min(sides) < _SMALLEST_PAGE or max(sides) < _SMALLEST_SQUARE_PAGE or attachment.media_type == "image/svg+xml"
