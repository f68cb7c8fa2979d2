"""Running a job in the sandbox."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from contextvars import ContextVar
from typing import IO, TypeVar

import msgspec

from awbflow.domain.errors import BadDocument, Failed, Unavailable
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.process import LONGEST_LINE, Process
from awbflow.infra.sandbox.protocol import (
    CannotStart,
    Done,
    Failure,
    Greeting,
    Reply,
    Request,
    Setup,
    Step,
    Workspace,
    encode,
)

T = TypeVar("T")
_Opener = Callable[[], AbstractContextManager[Workspace]]

BEFORE_EACH_STEP: ContextVar[Callable[[], None] | None] = ContextVar("before_each_step", default=None)
"""This thread's jobs stand still while it runs, and so does their clock."""
_START_SECONDS = 120
_STEPS_OF_A_LONG_JOB = 100
_GREETING: msgspec.json.Decoder[Greeting] = msgspec.json.Decoder(Greeting)
_REPLY: msgspec.json.Decoder[Reply] = msgspec.json.Decoder(Reply)


class Sandbox:
    """Runs the functions of one module in a child, which is started when needed and replaced often.

    A job is `function(job: Job, **arguments)`. Its module must import and load all that it needs when it is imported,
    because after that the child can open no file. One thread at a time may use a sandbox.

    For a program that needs files, `workspace` gives each child a folder to work in and the files that it may read.
    """

    def __init__(
        self, module: str, limits: Limits, *, jobs_per_child: int = 200, workspace: _Opener | None = None
    ) -> None:
        self._workspace = workspace
        self._module = module
        self._limits = limits
        self._jobs_per_child = jobs_per_child
        self._child: _Child | None = None

    def run(
        self,
        job: str,
        returns: type[T],
        arguments: Mapping[str, object] | None = None,
        *,
        source: IO[bytes] | None = None,
        source_limit: int | None = None,
        output: IO[bytes] | None = None,
        steps: int = 0,
    ) -> T:
        """Give the job all of `source` and, if it succeeds, write its output to `output`.

        It has `Limits.seconds`, and as long again after each of at most `steps` calls of `Job.step`.
        """
        try:
            child = self._usable_child()
            child.load(source, source_limit)
            result = child.call(Request(job, dict(arguments or {})), returns, steps)
            child.unload(output)
        except BaseException as error:
            # Turning a file away is routine. After anything else the child is busy, dead or not to be trusted.
            if not isinstance(error, BadDocument) or error.reason is Reason.DAMAGED_FILE:
                self.close()
            if isinstance(error, OSError):
                raise Unavailable(f"the sandbox cannot work: {error.strerror or type(error).__name__}") from error
            raise
        if child.steps >= _STEPS_OF_A_LONG_JOB:  # it would sit idle on all the memory that it grew to
            self.close()
        return result

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()

    def _usable_child(self) -> "_Child":
        if self._child is None or not self._child.process.alive or self._child.jobs >= self._jobs_per_child:
            self.close()
            self._child = _Child(self._module, self._limits, self._workspace)
        return self._child


class _Child:
    """A process and its two scratch files. They have no names, so no crash leaves a document behind."""

    def __init__(self, module: str, limits: Limits, workspace: _Opener | None) -> None:
        self.jobs = 0
        self.steps = 0
        """Of its last job."""
        self._seconds = limits.seconds
        with ExitStack() as stack:
            # Unbuffered, because the child shares their positions and moves them.
            self._source = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            self._output = stack.enter_context(tempfile.TemporaryFile(buffering=0))
            files = stack.enter_context(workspace()) if workspace else None
            self.process = Process([self._source, self._output])
            stack.callback(self.process.kill)
            source, output = self.process.inherited
            self.process.send(encode(Setup(module, limits, os.getpid(), source, output, files)))
            self._await_greeting()
            self.close = stack.pop_all().close

    def _await_greeting(self) -> None:
        try:
            greeting = _GREETING.decode(self.process.receive(_START_SECONDS))
        except (TimeoutError, msgspec.DecodeError):
            raise Unavailable(f"the sandbox cannot start: exit code {self.process.kill()}") from None
        if isinstance(greeting, CannotStart):
            raise Unavailable(f"the sandbox cannot start: {greeting.why}")

    def load(self, source: IO[bytes] | None, limit: int | None) -> None:
        self._empty()
        if source is None:
            return
        if source.seekable():
            source.seek(0)
        while chunk := source.read(MEGABYTE):
            if limit is not None and self._source.tell() + len(chunk) > limit:
                raise BadDocument(Reason.FILE_TOO_LARGE)
            while chunk:  # a write to a nearly full disk is short, and only the next one fails
                chunk = chunk[self._source.write(chunk) :]
        self._source.seek(0)

    def unload(self, output: IO[bytes] | None) -> None:
        if output is not None:
            self._output.seek(0)
            shutil.copyfileobj(self._output, output, MEGABYTE)
            output.flush()
        self._empty()

    def _empty(self) -> None:
        for file in self._source, self._output:
            file.seek(0)
            file.truncate()

    def call(self, request: Request, returns: type[T], steps: int) -> T:
        self.jobs += 1
        if halt := BEFORE_EACH_STEP.get():
            halt()
        self.process.send(encode(msgspec.structs.replace(request, halts=halt is not None)))
        try:
            for taken in range(steps + 1):
                self.steps = taken
                reply = self._receive()
                if isinstance(reply, Done):
                    return msgspec.json.decode(reply.result, type=returns)
                if isinstance(reply, Failure):
                    raise _noted((BadDocument if reply.bad_document else Failed)(reply.reason), reply.error_type)
                if not isinstance(reply, Step):
                    raise Unavailable("the sandbox cannot write to its scratch disk")
                if halt:
                    halt()
                    self.process.send(b"\n")
        except TimeoutError:
            pass
        except (msgspec.DecodeError, UnicodeDecodeError):  # the message would quote the reply
            raise _noted(Failed(Reason.PROCESSING_FAILED), "invalid reply") from None
        raise Failed(Reason.TIME_LIMIT)

    def _receive(self) -> Reply:
        line = self.process.receive(self._seconds)
        if not line:
            raise _noted(Failed(Reason.PROCESSING_FAILED), f"exit code {self.process.kill()}")
        if len(line) >= LONGEST_LINE:
            raise Failed(Reason.MEMORY_LIMIT)
        return _REPLY.decode(line)


def _noted(error: Failed, note: str) -> Failed:
    if note:
        error.add_note(f"in the sandbox: {note}")
    return error
