"""Stores PDFs of some of a file's pages."""

from collections.abc import Sequence

from awbflow.domain.ids import derived_id
from awbflow.infra.disk import scratch_file
from awbflow.infra.ports import Ports
from awbflow.submissions import clean_copies
from awbflow.submissions.derivatives import Derivatives
from awbflow_batch.assemble import Assembler


def stored_excerpt(printer: Assembler, ports: Ports, site: str, sha256: str, clean: str, pages: Sequence[int]) -> str:
    """The key of a PDF of just these pages of a clean copy, which is made if it is not stored."""
    derivatives = Derivatives(ports, site, sha256)
    if not ports.objects.is_sound(key := derivatives.key(f"excerpt-{derived_id(clean, *pages)}.pdf")):
        with clean_copies.opened(ports, clean) as source, scratch_file() as excerpt:
            printer.excerpt(source, pages, excerpt)
            derivatives.store({key: excerpt})
    return key
