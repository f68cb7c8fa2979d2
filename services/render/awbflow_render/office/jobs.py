"""Sandbox jobs that go before LibreOffice opens a file, and before it draws the pages."""

from awbflow.domain import file_kinds
from awbflow.domain.containers import Skipped
from awbflow.infra.sandbox.job import Job
from awbflow_render.containers import mime
from awbflow_render.office import odf
from awbflow_render.office.formats import Prepared
from awbflow_render.office.hidden import remove_unseen
from awbflow_render.office.ole_files import prepare_ole
from awbflow_render.office.packages import prepare_package
from awbflow_render.office.rtf import prepare_rtf
from awbflow_render.office.sheet_pages import lay_out_sheets
from awbflow_render.office.text_files import prepare_text
from awbflow_render.office.text_layout import lay_out_text


def prepare(job: Job) -> list[Prepared]:
    """Writes a copy whose values stay as they were saved. The list is empty if it is no Office or text file."""
    head = job.source.read(mime.HEAD_BYTES)
    job.source.seek(0)
    by_kind = {file_kinds.ZIP: prepare_package, file_kinds.OLE: prepare_ole, file_kinds.RTF: prepare_rtf}
    if kind := file_kinds.kind_of(head):
        prepared = by_kind[kind](job) if kind in by_kind else None
    else:
        prepared = prepare_text(job) if file_kinds.is_text(head) and not mime.is_mime(head) else None
    return [prepared] if prepared else []


def lay_out(job: Job) -> list[Skipped]:
    """Makes flat OpenDocument XML fit to print. Returns what it leaves out."""
    document = odf.read(job.source)
    styles = odf.Styles(document)
    body = odf.child(document, "office:body")[0]
    by_kind = {"office:spreadsheet": lay_out_sheets, "office:text": lay_out_text}
    skipped = by_kind[body.tag](document, body, styles, job.limits) if body.tag in by_kind else []
    skipped += remove_unseen(document, styles)
    odf.write(document, job.output)
    return skipped
