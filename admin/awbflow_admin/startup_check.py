"""The start-up check of the installed code and models against the release's manifest."""

import structlog

from awbflow.infra.release import installed
from awbflow.infra.release.installed import Needs
from awbflow_admin.wiring import Service

_NEEDS = {None: Needs.TESSERACT, Service.OCR: Needs.TESSERACT, Service.DEDUP: Needs.PPOCR, Service.CONSOLE: Needs.PPOCR}


def needs_of(service: Service | None) -> Needs:
    """What a service needs installed. None stands for the whole pipeline."""
    return _NEEDS.get(service, Needs.NOTHING_ELSE)


def check(service: Service | None = None) -> None:
    """Checks the installation, and logs its manifest. Call it once logging is set up."""
    ours = installed.checked(needs_of(service))
    structlog.get_logger().info(
        "manifest checked", manifest=ours.manifest.id, release=ours.manifest.release, trust=ours.trust.value
    )
