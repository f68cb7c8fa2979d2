"""Sends a stored object as a file, a piece at a time."""

from collections.abc import Iterator
from os import SEEK_END

from starlette.responses import StreamingResponse

from awbflow.domain.limits import MEGABYTE
from awbflow.objects.port import Objects


def download(objects: Objects, key: str, name: str, media_type: str) -> StreamingResponse:
    """`name` is one of ours, never a sender's. The object is opened at once, so that a failure gets its own status."""

    def pieces() -> Iterator[bytes]:
        with objects.open(key) as content:
            yield str(content.seek(0, SEEK_END)).encode()
            content.seek(0)
            while piece := content.read(MEGABYTE):
                yield piece

    body = pieces()
    headers = {"Content-Length": next(body).decode(), "Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body, media_type=media_type, headers=headers)
