"""Takes containers through render."""

from awbflow.domain.limits import Limits
from awbflow_render.containers.members import expand
from tests.support.containers import zipped
from tests.support.stages import call, latest

LIMITS = Limits(container_depth=2, members=5, unpacked_bytes=5000)


def deliver(ports, unpacker, submission_id):
    """Under a new event id each time, so that only the stage's own care prevents second members."""

    def handle(event, work):
        with ports.objects.open(event.original) as original:
            expand(unpacker, event.submission_id, original, work)

    call(ports, handle, latest(ports, "submitted", submission_id))


def files(count, size=1):
    return zipped(*((f"{number}.pdf", bytes(size)) for number in range(count)))
