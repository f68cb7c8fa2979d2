"""The control centre: the flow, uploads, search, shipments, batches and reports."""

from awbflow_console.centre import overview, uploading, wording

wording.install()
routers = [overview.router, uploading.router]
