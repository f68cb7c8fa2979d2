"""The console's Data pages: legal holds, retention periods and erasure."""

from awbflow_console.retention import erasure_pages, hold_pages, overview, wording  # noqa: F401  # for the templates

routers = [overview.router, hold_pages.router, erasure_pages.router]
