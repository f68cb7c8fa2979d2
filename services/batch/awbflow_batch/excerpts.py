"""Stores PDFs of some of a file's pages."""

from collections.abc import Sequence

from awbflow.infra.disk import scratch_file
from awbflow.infra.ports import Ports
from awbflow.submissions import clean_copies
from awbflow.submissions.derivatives import Derivatives, excerpt_key
from awbflow_batch.assemble import Assembler


def stored_excerpt(printer: Assembler, ports: Ports, site: str, sha256: str, clean: str, pages: Sequence[int]) -> str:
    """The key of a PDF of just these pages of a clean copy, which is made if it is not stored."""
    if not ports.objects.is_sound(key := excerpt_key(site, sha256, clean, pages)):
        with clean_copies.opened(ports, clean) as source, scratch_file() as excerpt:
            printer.excerpt(source, pages, excerpt)
            Derivatives(ports, site, sha256).store({key: excerpt})
    return key
