"""PDFs with notes, and with files attached inside them."""

import pymupdf

from tests.support.families import A, B
from tests.support.invoice_stacks import invoices, papers

CERTIFICATE = "certificate.pdf", papers(("CERTIFICATE OF ORIGIN", None, None))
STRANGERS = papers(("COMMERCIAL INVOICE", None, "KP-20417"))
STACK = invoices((A, "OTTER"), (B, "HERON"))


def carrying(pdf, *attachments, page=None):
    with pymupdf.open(stream=pdf) as carrier:
        for name, content in attachments:
            if page:
                carrier[page - 1].add_file_annot((500, 500), content, name)
            else:
                carrier.embfile_add(name, content)
        return carrier.tobytes()


def noted(pdf, words, page=1):
    with pymupdf.open(stream=pdf) as whole:
        whole[page - 1].add_text_annot((400, 400), words)
        return whole.tobytes()
