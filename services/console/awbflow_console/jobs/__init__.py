"""The console's jobs that run inside the sandbox, which calls them by name."""

from awbflow.documents.pages.copy_pages import merge
from awbflow_console.jobs.draw import picture
from awbflow_console.jobs.unlock_pdf import unlock

__all__ = ["merge", "picture", "unlock"]
