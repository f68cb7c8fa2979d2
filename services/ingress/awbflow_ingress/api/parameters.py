"""Parameters that every way of sending a file takes: the idempotency key, the trace context and the urgent flag."""

import re
from typing import Annotated

from fastapi import Depends, Header
from pydantic import TypeAdapter, ValidationError

from awbflow.domain.errors import Refused

_LONGEST_KEY = 255
_FLAG = TypeAdapter(bool)


async def _idempotency_key(
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            description="Any text of your own for this file, such as a UUID. A retry then gives the same submission.",
        ),
    ] = None,
) -> str | None:
    if key is None:
        return None
    key = key.removeprefix('"').removesuffix('"')  # the IETF's draft quotes it, and most clients do not
    if not (0 < len(key) <= _LONGEST_KEY and key.isprintable()):
        raise Refused(f"Idempotency-Key: give 1 to {_LONGEST_KEY} printable characters.")
    return key


async def _traceparent(
    traceparent: Annotated[str | None, Header(description="W3C trace context to continue.")] = None,
) -> str | None:
    is_valid = re.fullmatch(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}", traceparent or "")
    return traceparent if is_valid else None


IdempotencyKey = Annotated[str | None, Depends(_idempotency_key)]
Traceparent = Annotated[str | None, Depends(_traceparent)]


def is_urgent(flag: str | None) -> bool:
    """Parses the flag. One that cannot be understood is refused, since a perishable must not wait on a guess."""
    try:
        return _FLAG.validate_python(flag.strip()) if flag else False
    except ValidationError:
        raise Refused("urgent: give true or false.") from None
