"""Takes a container apart in the sandbox, and hands over its members one at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import structlog

from awbflow.domain.containers import Contents, Member, UnpackBudget
from awbflow.domain.errors import Failed
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import PrintText
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.telemetry import logs

log = structlog.get_logger()
_STEPS_A_MEMBER = 16  # a mail's text may be laid out several times


class Unpacker:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._sandbox = Sandbox("awbflow_render.containers.jobs", limits)

    def unpack(
        self, source: BinaryIO, room: UnpackBudget, packed: BinaryIO, print_text: PrintText = PrintText.AUTO
    ) -> Contents:
        """Write the members end to end to `packed`. What is no container raises BadDocument."""
        return self._run("unpack", source, room, packed, print_text=print_text)

    def unpack_attachments(self, pdf: BinaryIO, room: UnpackBudget, packed: BinaryIO) -> Contents:
        """As `unpack`, for a PDF that goes on whatever becomes of them. If that fails, one member says why."""
        try:
            return self._run("unpack_attachments", pdf, room, packed)
        except Failed as failure:
            log.warning("attachments_refused", reason=failure.reason.value, error=logs.describe(failure))
            return Contents((Member("attachments", refusal=failure.reason),))

    def _run(self, job: str, source: BinaryIO, room: UnpackBudget, packed: BinaryIO, **arguments: object) -> Contents:
        contents = self._sandbox.run(
            job,
            Contents,
            {"room": room, **arguments},
            source=source,
            output=packed,
            steps=_STEPS_A_MEMBER * self.limits.members,
        )
        sizes = [member.size for member in contents.members]
        is_astray = any(at not in range(len(contents.texts)) for member in contents.members for at in member.texts)
        is_astray |= any(at not in range(len(contents.mails)) for member in contents.members for at in member.mails)
        if is_astray or min(sizes, default=0) < 0 or sum(sizes) > packed.tell() or room.refusal(len(sizes), sum(sizes)):
            raise Failed(Reason.PROCESSING_FAILED)  # the child is not trusted
        return contents

    def close(self) -> None:
        self._sandbox.close()


def members_of(contents: Contents, packed: BinaryIO) -> Iterator[tuple[Member, BinaryIO]]:
    """Yields each member with a scratch file of its bytes, which lasts until the next is asked for."""
    packed.seek(0)
    for member in contents.members:
        with scratch_file() as content:
            for start in range(0, member.size, MEGABYTE):
                content.write(packed.read(min(MEGABYTE, member.size - start)))
            content.seek(0)
            yield member, content
