"""Sandbox job that checks whether a file with no end mark is complete."""

import codecs
import zipfile

from olefile import OleFileIO
from olefile.olefile import DEFECT_INCORRECT

from awbflow.documents.pages.clean_image import clean_image
from awbflow.documents.pages.damage import check_ending
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped
from awbflow.infra.sandbox.parser_errors import damage_from

for _codec in ("cp437", "utf-16-le"):  # they can't be imported once the sandbox is locked
    codecs.lookup(_codec)


def is_whole(job: Job, kind: str) -> bool:
    try:
        if kind == "PDF":
            with mapped(job.source) as data:
                check_ending(data)
                return data.rfind(b"%%EOF", 0) > data.rfind(b"startxref", 0)
        elif kind == "ZIP":
            with damage_from("zipfile", NotImplementedError):
                zipfile.ZipFile(job.source)
        elif kind == "OLE":
            with damage_from("olefile"), OleFileIO(job.source, raise_defects=DEFECT_INCORRECT) as file:
                for stream in file.listdir():
                    file.openstream(stream)
        else:
            clean_image(job.source, kind, job.output, job.limits, job.step)
    except BadDocument as refused:
        return refused.reason is not Reason.DAMAGED_FILE  # one that is past a limit will stay so
    return True
