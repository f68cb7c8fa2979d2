"""The archive's HTTP calls, metadata and download. They are async since only cancelling can end a slow reply."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import BinaryIO
from urllib.parse import quote

import httpx

from awbflow.archive.errors import ArchiveError, bad_reply
from awbflow.archive.replies import entries_in
from awbflow.archive.tokens import Token
from awbflow.domain.archive import Archive, Entry
from awbflow.domain.errors import Unavailable
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.screening import Unchecked
from awbflow.infra.http import NoReply, client_for, exchange
from awbflow.infra.settings import Settings

MOST_METADATA_BYTES = 2 * MEGABYTE

_ZIP = b"PK"
_MEANINGS = {
    401: (Unchecked.ARCHIVE_TOKEN_EXPIRED, "the token has expired, or is not its own"),
    403: (Unchecked.ARCHIVE_BAD_REPLY, "the token may not read these documents"),
    **dict.fromkeys((429, 502, 503), (Unchecked.ARCHIVE_UNREACHABLE, "it is down or busy")),
    **dict.fromkeys((408, 504), (Unchecked.ARCHIVE_TIMEOUT, "it timed out")),
}


class Client:
    """Makes the calls. Each raises ArchiveError unless its reply is whole and sound."""

    def __init__(self, archive: Archive, settings: Settings) -> None:
        self._archive = archive
        self._settings = settings
        self._http: httpx.AsyncClient | None = None

    async def metadata(self, token: Token, awb: str) -> list[Entry]:
        url, seconds = self._archive.metadata_url, self._settings.archive_timeout_seconds
        body = bytearray()
        async with self._get(url, awb, token, "application/json", seconds) as reply:
            async for chunk in reply.aiter_raw():
                body += chunk
                if len(body) > MOST_METADATA_BYTES:
                    raise bad_reply(f"The metadata is over {MOST_METADATA_BYTES // MEGABYTE} MB.")
        return entries_in(reply.status_code, bytes(body), awb, self._archive.names)

    async def download(self, token: Token, awb: str, into: BinaryIO | None) -> None:
        url, seconds = self._archive.download_url, self._settings.archive_download_timeout_seconds
        head = b""
        async with self._get(url, awb, token, "application/zip", seconds) as reply:
            if reply.status_code == HTTPStatus.NOT_FOUND:
                raise bad_reply("It answered 404 for documents that it had listed: check the download URL.")
            declared = int(reply.headers.get("Content-Length", 0))
            async for chunk in reply.aiter_raw():
                if not _ZIP.startswith(head := (head + chunk[:2])[:2]):
                    break
                if max(declared, reply.num_bytes_downloaded) > self._settings.limits.file_bytes:
                    words = f"The download is over {self._settings.max_file_mb} MB: see AWBFLOW_MAX_FILE_MB."
                    raise ArchiveError(Unchecked.UNREADABLE_IN_ARCHIVE, words)
                if into:
                    into.write(chunk)
        if head != _ZIP:
            raise bad_reply("The download is not a ZIP file: check the download URL.")

    async def close(self) -> None:
        http, self._http = self._http, None
        if http:
            await http.aclose()

    @asynccontextmanager
    async def _get(self, url: str, awb: str, token: Token, kind: str, seconds: float) -> AsyncIterator[httpx.Response]:
        """Yields a 200 or 404 reply. The deadline covers the block too."""
        headers = {"Authorization": f"Bearer {token.value}", "Accept": kind}
        try:
            http = self._http = self._http or client_for(url, self._archive.ca_file)
            request = http.build_request("GET", self._address(url, awb), headers=headers)
            async with exchange(http, request, seconds, may_resend=True) as reply:
                _check_status(reply.status_code)
                try:
                    yield reply
                except httpx.TransportError:
                    raise bad_reply("The reply was cut short.") from None
        except httpx.InvalidURL:
            raise ArchiveError(Unchecked.ARCHIVE_UNREACHABLE, "Its URL cannot be called: check it.") from None
        except Unavailable as fault:
            if isinstance(fault, NoReply) and fault.is_late:
                words = f"It gave no whole reply within {seconds:g} seconds."
                raise ArchiveError(Unchecked.ARCHIVE_TIMEOUT, words) from None
            await self.close()  # so that a replaced CA file is read
            raise ArchiveError(Unchecked.ARCHIVE_UNREACHABLE, str(fault)) from None

    def _address(self, url: str, awb: str) -> httpx.URL:
        names, parameters = self._archive.names, {}
        for mark, name, value in (
            ("{awb}", names.awb_parameter, awb),
            ("{company}", names.company_parameter, self._archive.company),
        ):
            if mark in url:
                url = url.replace(mark, quote(value, safe=""))
            elif name:
                parameters[name] = value
        return httpx.URL(url).copy_merge_params(parameters)


def _check_status(status: int) -> None:
    if status in _MEANINGS:
        cause, meaning = _MEANINGS[status]
        raise ArchiveError(cause, f"It answered {status}: {meaning}.")
    if httpx.codes.is_redirect(status):
        raise bad_reply(f"It answered {status}. A redirect is not followed: give the address that it leads to.")
    if status not in (HTTPStatus.OK, HTTPStatus.NOT_FOUND):
        raise bad_reply(f"It answered {status}.")
