"""Prepares rich text."""

import re

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job
from awbflow_render.office.fields import freeze_rtf
from awbflow_render.office.formats import Flat, Prepared, check_length, check_size

_PICTURE_DATA = re.compile(rb"[0-9a-fA-F\r\n]{64,}")
_PAGE_BREAK = re.compile(rb"\\page\b")


def prepare_rtf(job: Job) -> Prepared:
    rtf = job.source.read()
    if b"}" not in rtf.rstrip(b"\0\r\n \x1a")[-1:] and rtf.count(b"{") > rtf.count(b"}"):  # it is cut short
        raise BadDocument(Reason.DAMAGED_FILE)
    markup = _PICTURE_DATA.sub(b"", rtf)
    check_size(len(markup), job.limits)
    check_length(job.limits, pages=len(_PAGE_BREAK.findall(markup)))
    job.output.write(freeze_rtf(rtf))
    return Prepared(Flat.TEXT, "rtf")
