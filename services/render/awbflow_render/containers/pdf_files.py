"""Unpacks PDFs: a portfolio's documents, and what any other carries besides its pages."""

from dataclasses import replace
from functools import partial

from awbflow.documents.pages import portfolio
from awbflow.documents.pages.annotations import Annotations, annotations_of
from awbflow.documents.pages.attachments import Attached, attachments_of, content_of, in_name_tree
from awbflow.documents.pages.note_panel import continuation
from awbflow.documents.pages.pdf import Document
from awbflow.domain.containers import Contents, Member, Skip
from awbflow.domain.errors import BadDocument
from awbflow.domain.filenames import base_name
from awbflow.domain.outcomes import Reason
from awbflow_render.containers.companions import why_left_out
from awbflow_render.containers.member_writer import MemberWriter

_COVER = "portfolio cover.pdf"


def unpack_portfolio(document: Document, packing: MemberWriter, most_bytes: int) -> Contents:
    if not portfolio.is_portfolio(document):
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    for one in in_name_tree(document):
        try:
            content = content_of(document, one, most_bytes)
        except BadDocument as refused:
            packing.refuse(one.name, refused.reason)
        else:
            packing.add(one.name, content)
    if portfolio.has_placeholder_cover(document):
        packing.skip(_COVER, Skip.PORTFOLIO_COVER)
    else:
        packing.add(_COVER, portfolio.without_attachments(document))
    return packing.contents()


def unpack_attachments(document: Document, packing: MemberWriter, most_bytes: int) -> Contents:
    """Takes out the notes that run over their pages, and the attached files. Each is refused by itself, if at all."""
    long = {page: one for page, one in annotations_of(document).items() if one.runs_over}
    notes = {Attached(f"notes on page {page}.pdf", 0, page): one for page, one in long.items()}
    attached = attachments_of(document)
    if len(notes) + len(attached) > packing.most_parts:
        raise BadDocument(Reason.TOO_MANY_MEMBERS)
    pages, refusals = [], []
    for one, read in (
        *((one, partial(_continued, document, one.page or 1, its)) for one, its in notes.items()),
        *((one, partial(content_of, document, one, most_bytes)) for one in attached),
    ):
        try:
            if why := why_left_out(one, content := read(), document):
                packing.skip(one.name, why)
                continue
            packing.add(one.name, content)
            pages.append(one.page)
        except BadDocument as refused:
            refusals.append(Member(base_name(one.name), refusal=refused.reason, page=one.page))
    if refusals:
        packing.expect(len(refusals), 0)
    contents = packing.contents()
    members = (replace(one, page=page, folder="") for one, page in zip(contents.members, pages, strict=True))
    return replace(contents, members=(*members, *refusals))


def _continued(document: Document, page: int, annotations: Annotations) -> bytes:
    if annotations.is_too_much:
        raise BadDocument(Reason.FILE_TOO_LARGE)
    return continuation(document[page - 1].rect, annotations.notes)
