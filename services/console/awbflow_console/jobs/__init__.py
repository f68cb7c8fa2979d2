"""The console's jobs that run inside the sandbox, which calls them by name."""

from awbflow_console.jobs.drawing import picture
from awbflow_console.jobs.gathering import gather
from awbflow_console.jobs.unlocking import unlock

__all__ = ["gather", "picture", "unlock"]
