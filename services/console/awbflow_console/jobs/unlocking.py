"""The only place where a file's password is used."""

from awbflow.pages.unlocking import unlock_pdf
from awbflow.sandbox.job import Job, mapped


def unlock(job: Job, password: str) -> None:
    with mapped(job.source) as data:
        unlock_pdf(data, password, job.output, job.limits)
