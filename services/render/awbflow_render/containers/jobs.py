"""Sandbox job that tells a container's kind and unpacks it."""

from awbflow.documents.pages.pdf import open_original
from awbflow.domain.containers import Contents, UnpackBudget
from awbflow.domain.errors import BadDocument
from awbflow.domain.file_kinds import OLE, SIGNED, TNEF
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import PrintText
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_render.containers import mails, mime, outlook, pdf_files, tnef, zip_files
from awbflow_render.containers.member_writer import MemberWriter


def unpack(job: Job, room: UnpackBudget, print_text: PrintText = PrintText.AUTO) -> Contents:
    head = job.source.read(mime.HEAD_BYTES)
    job.source.seek(0)
    packing = MemberWriter(job, room)
    if head.startswith(zip_files.SIGNATURES):
        return zip_files.unpack_zip(job.source, packing, job.limits.file_bytes)
    if OLE.starts(head):
        with outlook.opened(job.source, packing.most_parts) as message:
            return mails.unpack(message, packing, print_text)
    if TNEF.starts(head):
        return mails.unpack(tnef.read(job.source.read(), packing.most_parts), packing, print_text)
    if SIGNED.starts(head):
        return mails.unpack_signed(job.source.read(), packing, print_text)
    if mime.is_mime(head):
        return mails.unpack(mime.read(job.source.read(), packing.most_parts), packing, print_text)
    if b"%PDF-" in head[:1024]:
        with mapped(job.source) as data, open_original(data) as document:
            return pdf_files.unpack_portfolio(document, packing, job.limits.file_bytes)
    raise BadDocument(Reason.NOT_A_DOCUMENT)


def unpack_attachments(job: Job, room: UnpackBudget) -> Contents:
    with mapped(job.source) as data, open_original(data) as document:
        return pdf_files.unpack_attachments(document, MemberWriter(job, room), job.limits.file_bytes)
