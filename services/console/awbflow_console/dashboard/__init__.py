"""The dashboard (control centre): overview, uploads, search, shipments, batches and the shift report."""

from awbflow_console.dashboard import batch_pages, overview, search, shift_report, shipments, timeline, upload, wording

wording.install()
routers = [one.router for one in (overview, upload, search, shipments, timeline, batch_pages, shift_report)]
