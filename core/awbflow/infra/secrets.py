"""Reads a secret from where its reference says that it is kept."""

import os
import re
from pathlib import Path

from awbflow.domain.errors import Unavailable


def secret_at(reference: str, home: Path) -> str:
    """Reads a secret from env:VARIABLE or file:PATH. It is read at each use, so a replaced file needs no restart."""
    kind, _, place = reference.partition(":")
    try:
        kept = os.environ.get(place, "") if kind == "env" else (home / place).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Unavailable(f"Cannot read the secret in {place}: {error.strerror}.") from None
    except UnicodeError:
        raise Unavailable(f"The secret in {place} is not saved as UTF-8.") from None
    if not (secret := re.sub(r"[\r\n]\s*\Z", "", kept)):  # a password may end in a space
        raise Unavailable(f"The variable {place} is not set." if kind == "env" else f"The file {place} is empty.")
    if not secret.isprintable():
        raise Unavailable(f"The secret in {place} is not one line of text.")
    return secret
