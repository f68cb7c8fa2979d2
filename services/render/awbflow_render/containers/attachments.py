"""Tells which of a mail's attachments are no paperwork, and names those that have no name."""

import mimetypes
import re

from awbflow.domain.file_kinds import KINDS, OLE, SIGNED, kind_of
from awbflow_render.containers.message import Attachment

_TYPES = mimetypes.MimeTypes()
_EXTRAS = re.compile(
    r"application/(x-)?(pkcs7-signature|pgp-signature|pgp-keys|ics|applefile)|text/(calendar|(x-)?vcard|rfc822-headers)"
    r"|message/(global-)?(delivery-status|disposition-notification|headers)"
)
_EXTRA_NAMES = re.compile(r".*\.(p7s|vcf|ics)|oledata\.mso|image\d+\.[we]mz", re.IGNORECASE)
_NAMED_BY_OUTLOOK = re.compile(r"image\d{3,}\.\w+|Outlook-.*|~WRD\d+\.jpg")  # forwarding turns logos into attachments


def name_of(attachment: Attachment) -> str:
    if attachment.name:
        return attachment.name
    kind = kind_of(attachment.content)
    return f"attachment{kind.suffixes[0] if kind else _TYPES.guess_extension(attachment.media_type) or ''}"


def is_extra(attachment: Attachment) -> bool:
    is_labelled = _EXTRAS.fullmatch(attachment.media_type) or _EXTRA_NAMES.fullmatch(attachment.name)
    return bool(is_labelled) and not is_document(attachment.content)


def may_be_of_the_body(attachment: Attachment) -> bool:
    return attachment.is_in_body or bool(_NAMED_BY_OUTLOOK.fullmatch(attachment.name))


def is_document(content: bytes) -> bool:
    """Whether it starts as a file that we read does, whatever it is labelled as."""
    # Outlook keeps a body's objects in an OLE file, and a signature starts as what is signed does.
    return any(kind.starts(content) for kind in KINDS if kind not in (OLE, SIGNED))
