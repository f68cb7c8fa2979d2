"""A cover to print."""

from datetime import datetime
from zoneinfo import ZoneInfo

from awbflow.domain.printing import Tier
from awbflow_batch.cover import Cover
from tests.support.pdf_drawing import AWB

COVER = Cover(
    awb=AWB,
    seq=41,
    batch="PRINT_STACK_BATCH_007",
    site="toronto",
    documents=2,
    pages=3,
    batch_page=5,
    batch_pages=9,
    time=datetime(2026, 7, 1, 9, 30, tzinfo=ZoneInfo("America/Toronto")),
    tier=Tier.HIGH,
)
