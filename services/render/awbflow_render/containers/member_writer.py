"""Lays a container's members end to end in the job's output, within the limits."""

from collections.abc import Callable
from io import BytesIO
from typing import IO

from awbflow.domain.containers import Contents, Member, Skip, Skipped, UnpackBudget
from awbflow.domain.errors import BadDocument
from awbflow.domain.filenames import as_text, base_name
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job


class MemberWriter:
    def __init__(self, job: Job, room: UnpackBudget) -> None:
        self.room = room
        self.most_parts = 3 * job.limits.members  # taken or skipped: a Mac adds a hidden file for each
        self._job = job
        self._members: list[Member] = []
        self._skipped: list[Skipped] = []
        self.expect(0, 0)

    def expect(self, members: int, size: int) -> None:
        """Refuse the container if that much more would not fit."""
        if refusal := self.room.refusal(len(self._members) + members, self._job.output.tell() + size):
            raise BadDocument(refusal)

    def add(self, name: str, content: bytes, subject: str | None = None) -> None:
        self.add_stream(name, lambda: BytesIO(content), len(content), subject)

    def add_stream(self, name: str, open_it: Callable[[], IO[bytes]], size: int, subject: str | None = None) -> None:
        """Adds a member from a stream that gives no more than `size`. If the stream fails, none of it is kept."""
        if size > self._job.limits.file_bytes:
            self.refuse(name, Reason.FILE_TOO_LARGE, subject)
            return
        self.expect(1, size)
        self._job.step()
        output, start = self._job.output, self._job.output.tell()
        try:
            with open_it() as content:
                while block := content.read(MEGABYTE):
                    output.write(block)
        except Exception:
            output.seek(start)  # the sandbox may not truncate, so what is not overwritten trails after the last member
            raise
        self._members.append(Member(base_name(name), output.tell() - start, subject=subject and as_text(subject)))

    def refuse(self, name: str, reason: Reason, subject: str | None = None) -> None:
        self.expect(1, 0)
        self._members.append(Member(base_name(name), refusal=reason, subject=subject and as_text(subject)))

    def skip(self, name: str, why: Skip) -> None:
        if len(self._skipped) + len(self._members) >= self.most_parts:
            raise BadDocument(Reason.TOO_MANY_MEMBERS)
        self._skipped.append(Skipped(base_name(name), why))

    def contents(self, sender: str = "") -> Contents:
        refusals = [member.refusal for member in self._members]
        if refusals and refusals[0] and all(refusals):  # such as a ZIP with a password: one case, not one a member
            raise BadDocument(refusals[0])
        return Contents(tuple(self._members), tuple(self._skipped), as_text(sender) or None)
