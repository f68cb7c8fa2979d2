"""The child's main loop: load one module of jobs, lock down, then run jobs until the parent hangs up."""

import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, get_type_hints

import msgspec

from awbflow.domain.errors import BadDocument, Failed
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox import confine
from awbflow.infra.sandbox.job import OUT_OF_MEMORY, Job
from awbflow.infra.sandbox.parser_errors import type_and_place
from awbflow.infra.sandbox.protocol import CannotStart, Done, Failure, NoScratch, Ready, Request, Setup, Step, encode


class _Output(io.FileIO):
    """Remembers why a write failed, because libraries that call back into Python disguise the error."""

    error: int | None = None

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = error.errno
            raise


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply

    def send(message: msgspec.Struct) -> None:
        replies.write(encode(message))
        replies.flush()

    def step() -> None:
        send(Step())
        if request.halts:
            confine.set_backstop(None)
            sys.stdin.buffer.readline()
        confine.set_backstop(2 * setup.limits.seconds)

    setup = msgspec.json.decode(sys.stdin.buffer.readline(), type=Setup)
    try:
        confine.die_with(setup.parent)
        confine.limit_resources(setup.limits)
        source, output = _inherited(setup.source), _inherited(setup.output)
        gc.disable()  # what is imported lasts as long as we do, so the collector need never look at it
        jobs = importlib.import_module(setup.module)
        gc.freeze()
        gc.enable()
        confine.lock_down(setup.workspace)
    except Exception as error:  # noqa: BLE001
        send(CannotStart(f"{type(error).__name__}: {error}"))
        return
    send(Ready())

    for line in sys.stdin.buffer:
        request = msgspec.json.decode(line, type=Request)
        confine.set_backstop(2 * setup.limits.seconds)
        scratch = _Output(output, "r+", closefd=False)
        try:
            with open(source, "rb", closefd=False) as reader, io.BufferedRandom(scratch) as writer:
                job = Job(reader, writer, setup.limits, step)
                reply: Done | Failure | NoScratch = _call(getattr(jobs, request.job), job, request.arguments)
        except Exception as error:  # noqa: BLE001
            reply = _failure(error)
        if scratch.error is not None:
            reply = Failure(Reason.FILE_TOO_LARGE, bad_document=True) if scratch.error == errno.EFBIG else NoScratch()
        confine.set_backstop(None)
        send(reply)


def _inherited(number: int) -> int:
    if sys.platform == "win32":
        import msvcrt

        number = msvcrt.open_osfhandle(number, os.O_RDWR | os.O_BINARY)
    return number


def _call(function: Callable[..., object], job: Job, arguments: dict[str, Any]) -> Done:
    types = get_type_hints(function)
    result = function(job, **{name: msgspec.convert(value, types[name]) for name, value in arguments.items()})
    return Done(msgspec.Raw(msgspec.json.encode(result)))


def _failure(error: Exception) -> Failure:
    chain = list(_causes(error))
    error_type = type_and_place(chain[-1])
    if any(isinstance(cause, MemoryError) or OUT_OF_MEMORY.search(str(cause)) for cause in chain):
        return Failure(Reason.MEMORY_LIMIT, error_type=error_type)
    reason = error.reason if isinstance(error, Failed) else Reason.PROCESSING_FAILED
    return Failure(reason, isinstance(error, BadDocument), error_type)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


if __name__ == "__main__":
    main()
