"""What parent and child say to each other: one line of JSON a message.

A document may have taken the child over, so its replies are validated and never unpickled.
"""

from typing import Annotated, Any

import msgspec

from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason


class Workspace(msgspec.Struct):
    """The only files of a child that runs an outside program."""

    folder: str
    readable: list[str]


class Setup(msgspec.Struct):
    module: str
    limits: Limits
    parent: int
    source: int
    output: int
    """Like `source`, an inherited scratch file: a descriptor, or on Windows a handle."""
    workspace: Workspace | None = None


class Request(msgspec.Struct):
    job: str
    arguments: dict[str, Any]
    halts: bool = False
    """At each step, until the parent sends an empty line."""


class Ready(msgspec.Struct, tag=True):
    pass


class CannotStart(msgspec.Struct, tag=True):
    why: str
    """Safe to pass on: the child has seen no document yet."""


class Step(msgspec.Struct, tag=True):
    pass


class Done(msgspec.Struct, tag=True):
    result: msgspec.Raw


class Failure(msgspec.Struct, tag=True):
    reason: Reason
    bad_document: bool = False
    error_type: Annotated[str, msgspec.Meta(pattern=r"\A\w{0,60}( (at|<) \w{1,60}\.py:\d{1,6}){0,5}\Z")] = ""
    """With the lines of code that raised it. Never its message, in which parsers quote the document."""


class NoScratch(msgspec.Struct, tag=True):
    pass


Greeting = Ready | CannotStart
Reply = Step | Done | Failure | NoScratch


def encode(message: msgspec.Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"
