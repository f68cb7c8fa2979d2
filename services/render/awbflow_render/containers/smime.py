"""Takes what was signed out of an S/MIME or .p7m wrapping (RFC 5652). The signature is not checked."""

import base64
import binascii
import re
from contextlib import suppress

from asn1crypto import cms

from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import SIGNED
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.parser_errors import damage_from

_ARMOUR = re.compile(rb"-----[A-Z0-9 ]+-----")
_ENCRYPTED = ("enveloped_data", "authenticated_enveloped_data", "encrypted_data", "signed_and_enveloped_data")
_MOST_SIGNATURES = 10


def signed_content(data: bytes) -> bytes | None:
    """What is inside every layer of signatures. None for a signature or certificates with nothing inside."""
    for _ in range(_MOST_SIGNATURES):
        if not SIGNED.starts(data):
            return data
        with damage_from("asn1crypto", TypeError, AttributeError, RecursionError):
            wrapping = cms.ContentInfo.load(_binary(data))
            if (kind := wrapping["content_type"].native) != "signed_data":
                raise BadDocument(Reason.ENCRYPTED_MAIL if kind in _ENCRYPTED else Reason.NOT_A_DOCUMENT)
            if not isinstance(data := wrapping["content"]["encap_content_info"]["content"].native, bytes):
                return None
    raise BadDocument(Reason.NESTED_TOO_DEEP)


def _binary(data: bytes) -> bytes:
    if not data.startswith(b"0"):
        with suppress(binascii.Error):
            return base64.b64decode(_ARMOUR.sub(b"", data) + b"==")
    return data
