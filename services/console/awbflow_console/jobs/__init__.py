"""The console's jobs that run inside the sandbox, which calls them by name."""

from awbflow_console.jobs.draw import picture
from awbflow_console.jobs.merge_pdf import gather
from awbflow_console.jobs.unlock_pdf import unlock

__all__ = ["gather", "picture", "unlock"]
