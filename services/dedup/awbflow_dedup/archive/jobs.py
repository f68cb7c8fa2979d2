"""Sandbox jobs that unzip the archive's download and make clean copies of its documents."""

import encodings.cp437  # noqa: F401  zipfile would import it after the child is locked down
import shutil
import zipfile
from collections import defaultdict

from awbflow.documents.pages.clean_pdf import clean_pdf
from awbflow.documents.pages.negatives import correct_negatives_in_file
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.archive import Entry
from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped
from awbflow.infra.sandbox.parser_errors import damage_from, is_refusal
from awbflow_dedup.archive.opener import MissingReason, Sizes

_ENCRYPTED = 1


def unzip(job: Job, wanted: list[Entry]) -> Sizes:
    """Write the documents end to end, and give the size of each."""
    with damage_from("zipfile", NotImplementedError):
        download = zipfile.ZipFile(job.source)
    called = defaultdict(list)
    for member in download.infolist():
        for name in {_stem(member.filename), _stem(member.filename.replace("\\", "/").rpartition("/")[2])}:
            called[name].append(member)
    sizes: Sizes = []
    for entry in wanted:
        job.step()
        members = called[_stem(entry.file or entry.id)]
        sizes.append(_copy(download, members[0], job) if len(members) == 1 else MissingReason.MISSING)
    return sizes


def clean(job: Job) -> int:
    """Write the clean copy, and give its number of pages."""
    if b"%PDF-" not in job.source.read(1024):
        raise BadDocument(Reason.NOT_A_DOCUMENT)
    with mapped(job.source) as data:
        clean_pdf(data, job.output, job.limits)
    correct_negatives_in_file(job.output, job.step)
    with mapped(job.output) as data, open_pdf(data) as copy:
        return int(copy.page_count)


def _stem(name: str) -> str:
    return name[:-4] if name.lower().endswith(".pdf") else name


def _copy(download: zipfile.ZipFile, member: zipfile.ZipInfo, job: Job) -> int | MissingReason:
    start = job.output.tell()
    # zipfile stops at the size that a member declares, so a bomb is refused before a byte is inflated.
    is_too_large = member.file_size > min(job.limits.file_bytes, job.limits.unpacked_bytes - start)
    if is_too_large or member.flag_bits & _ENCRYPTED:
        return MissingReason.UNREADABLE
    try:
        with download.open(member) as content:
            shutil.copyfileobj(content, job.output)
    except Exception as error:
        if not is_refusal(error, "zipfile", NotImplementedError):
            raise
        job.output.seek(start)
        return MissingReason.UNREADABLE if isinstance(error, NotImplementedError) else MissingReason.MISSING
    return job.output.tell() - start
