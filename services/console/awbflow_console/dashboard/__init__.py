"""The dashboard (control centre): overview, uploads, search, shipments, batches and the shift report."""

import awbflow_console.dashboard.wording  # noqa: F401  # it adds the templates' filters
from awbflow_console.dashboard import batch_pages, overview, search, shift_report, shipments, timeline, upload

routers = [one.router for one in (overview, upload, search, shipments, timeline, batch_pages, shift_report)]
