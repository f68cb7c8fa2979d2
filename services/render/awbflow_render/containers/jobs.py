"""Sandbox job that tells a container's kind and unpacks it."""

from awbflow.documents.pages.pdf import open_original
from awbflow.domain.containers import Contents, UnpackBudget
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_render.containers import mime, outlook, pdf_files, tnef, zip_files
from awbflow_render.containers.attachments import take_winmail
from awbflow_render.containers.member_writer import MemberWriter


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
        with mapped(job.source) as data, open_original(data) as document:
            return pdf_files.unpack_portfolio(document, packing, job.limits.file_bytes)
    raise BadDocument(Reason.NOT_A_DOCUMENT)


def unpack_attachments(job: Job, room: UnpackBudget) -> Contents:
    with mapped(job.source) as data, open_original(data) as document:
        return pdf_files.unpack_attachments(document, MemberWriter(job, room), job.limits.file_bytes)
