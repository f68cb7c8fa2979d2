"""The console's work inside the sandbox."""

from awbflow_console.jobs.drawing import picture

__all__ = ["picture"]
