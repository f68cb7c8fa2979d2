"""The dashboard (control centre): overview, uploads, search, shipments, batches and the shift report."""

from awbflow_console.centre import overview, printing, report, search, shipments, timeline, uploading, wording

wording.install()
routers = [one.router for one in (overview, uploading, search, shipments, timeline, printing, report)]
