"""Sends on the cases that waited for LibreOffice, once it is there."""

from contextlib import suppress

from awbflow.decisions import case_retries
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason
from awbflow.infra.ports import Ports
from awbflow.operations import review
from awbflow_render.office.converter import Converter


def resume_cases(converter: Converter, ports: Ports) -> bool:
    """Retries a few of them. Returns whether it did."""
    with ports.database.reading() as db:
        waiting = case_retries.waiting_for(db, Reason.NEEDS_LIBREOFFICE)
    if not (waiting and converter.is_ready()):
        return False
    retried = False
    with ports.database.transaction() as db:
        for site, submission_id in waiting:
            with suppress(Refused):  # it has been decided meanwhile
                review.retry(db, site, submission_id, SYSTEM, "LibreOffice is installed.")
                retried = True
    return retried
