"""Sandbox job that runs LibreOffice, in a child whose only files are its work folder's."""

import os
import re
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped
from awbflow_render.office.drivers import Command, Kit
from awbflow_render.office.profile import ENVIRONMENT, write_profile

_PAGE = re.compile(rb"<<\s*/Type\s*/Page\b")


def convert(job: Job, program: str, suffix: str, to: str) -> None:
    """Saves the source, which is of the format `suffix`, in the format `to`."""
    driver = _driver(Path(program), job.limits.seconds)
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        source, target = Path(folder, f"source.{suffix}"), Path(folder, "out", f"target.{to}")
        target.parent.mkdir()
        with source.open("wb") as file:
            shutil.copyfileobj(job.source, file)
        job.step()
        driver.convert(source, target)
        with target.open("rb") as file:
            if to == "pdf":
                with mapped(file) as data:
                    if len(_PAGE.findall(data)) > job.limits.office_pages:
                        raise BadDocument(Reason.TOO_MANY_PAGES)
            file.seek(0)
            shutil.copyfileobj(file, job.output)


@cache
def _driver(program: Path, seconds: float) -> Kit | Command:
    os.environ.update(ENVIRONMENT)
    write_profile(profile := Path.cwd() / "profile")
    return Kit(program, profile) if sys.platform == "linux" else Command(program, profile, seconds)
