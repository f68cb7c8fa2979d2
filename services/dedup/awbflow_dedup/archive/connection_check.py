"""Tests an archive's token, metadata and download as screening would use them, and keeps nothing."""

from collections.abc import Iterator
from contextlib import closing

from awbflow.archive.errors import bad_reply
from awbflow.archive.pool import ArchivePool
from awbflow.archive.tokens import token_of
from awbflow.domain.errors import Failed
from awbflow.domain.sites import Site
from awbflow.infra.disk import scratch_file
from awbflow.infra.settings import Settings
from awbflow_dedup.archive.opener import MissingReason, Opener


def check_steps(site: Site, awb: str, settings: Settings) -> Iterator[str]:
    """Yields a line for each step that works. The first that does not raises the archive's error."""
    token = token_of(site)
    token.check()
    expiry = f"expires at {token.expires_at:%Y-%m-%d %H:%M} UTC" if token.expires_at else "does not say when it expires"
    yield f"Token: read. It {expiry}."
    with closing(ArchivePool(settings)) as archives, closing(Opener(settings.limits)) as opener:
        entries = archives.metadata(site, awb)
        yield f"Metadata: ok. {awb} has {len(entries) or 'no'} document{'s' * (len(entries) != 1)}."
        if not entries:
            yield "Download: not tried. Give an AWB that has documents."
            return
        if site.archive and site.archive.matches_unlisted and not any(entry.archived_at for entry in entries):
            yield "Dates: none, so an unlisted number is only proposed, never filed: see --name archived-field."
        with scratch_file() as download, archives.download(site, awb, download):
            for entry, content in opener.members(download, entries[: settings.max_members]):
                if content is MissingReason.MISSING:
                    name = entry.file or f"{entry.id}.pdf"
                    raise bad_reply(f"The ZIP file has no one, sound file called {name!r}: see --name file-field.")
                if isinstance(content, MissingReason):
                    yield f"Document {entry.id}: unreadable (locked or too large)."
                    continue
                try:
                    with scratch_file() as clean:
                        pages = opener.clean(content, clean)
                    yield f"Document {entry.id}: {pages} page{'s' * (pages != 1)}."
                except Failed as failure:
                    yield f"Document {entry.id}: unreadable ({failure.reason})."
        yield "Download: ok."
