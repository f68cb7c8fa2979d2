"""A hash of a message's body that survives being written afresh.

Exchange keeps no MIME: it makes some on request, with boundaries and line breaks of its choosing. Headers alone would
not do instead, because scanners send different pages under one Message-ID. Nothing is parsed here.
"""

import hashlib
import re
from functools import partial
from typing import BinaryIO

_LONGEST_LINE = 64 * 1024
_BOUNDARY_LINE = re.compile(rb"--[ -~]{1,72}\r?\n?")
_BOUNDARY_PARAMETER = re.compile(rb'boundary=("[^"]{1,70}"|[^\s;]{1,70})')


def body_hash(message: BinaryIO) -> str:
    message.seek(0)
    lines = iter(partial(message.readline, _LONGEST_LINE), b"")
    for line in lines:
        if not line.strip(b"\r\n"):
            break
    digest = hashlib.sha256()
    for line in lines:
        if not _BOUNDARY_LINE.fullmatch(line):
            digest.update((_BOUNDARY_PARAMETER.sub(b"", line) if b"boundary=" in line else line).strip())
    return digest.hexdigest()
