"""Sandbox job that tells a container's kind and unpacks it."""

from awbflow.documents.pages import portfolio
from awbflow.documents.pages.attachments import in_name_tree
from awbflow.documents.pages.pdf import open_original
from awbflow.domain.containers import Contents, Skip, UnpackBudget
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_render.containers import mime, outlook, tnef, zip_files
from awbflow_render.containers.attachments import take_winmail
from awbflow_render.containers.member_writer import MemberWriter

_COVER = "portfolio cover.pdf"


def unpack(job: Job, room: UnpackBudget) -> Contents:
    head = job.source.read(mime.HEAD_BYTES)
    job.source.seek(0)
    packing = MemberWriter(job, room)
    if head.startswith(zip_files.SIGNATURES):
        return zip_files.unpack_zip(job.source, packing, job.limits.file_bytes)
    if head.startswith(outlook.SIGNATURE):
        return outlook.unpack_msg(job.source, packing)
    if head.startswith(tnef.SIGNATURE):
        take_winmail(tnef.read(job.source.read(), packing.most_parts), None, room.depth, packing)
        return packing.contents()
    if mime.is_mime(head):
        return mime.unpack_mime(job.source, packing)
    if b"%PDF-" in head[:1024]:
        return _unpack_portfolio(job, packing)
    raise BadDocument(Reason.NOT_A_DOCUMENT)


def _unpack_portfolio(job: Job, packing: MemberWriter) -> Contents:
    with mapped(job.source) as data, open_original(data) as document:
        if not portfolio.is_portfolio(document):
            raise BadDocument(Reason.NOT_A_DOCUMENT)
        for one in in_name_tree(document):
            if one.stream:
                packing.add(one.name, document.xref_stream(one.stream))
            else:
                packing.refuse(one.name, Reason.DAMAGED_FILE)
        if portfolio.has_placeholder_cover(document):
            packing.skip(_COVER, Skip.PORTFOLIO_COVER)
        else:
            packing.add(_COVER, portfolio.without_attachments(document))
    return packing.contents()
