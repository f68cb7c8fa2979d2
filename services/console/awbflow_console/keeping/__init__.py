"""The console's Data pages: legal holds, retention periods and erasure."""

from awbflow_console.keeping import erasing, holding, overview, periods, wording

wording.install()
routers = [overview.router, holding.router, periods.router, erasing.router]
