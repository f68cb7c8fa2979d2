"""A site's data: legal holds, retention and erasure."""

from awbflow_console.keeping import erasing, holding, overview, periods, wording

wording.install()
routers = [overview.router, holding.router, periods.router, erasing.router]
