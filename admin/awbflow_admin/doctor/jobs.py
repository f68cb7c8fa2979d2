"""The doctor's job in the sandbox, which shows whether files can be opened there."""

import os

from awbflow.infra.sandbox.job import Job


def can_open_files(_: Job) -> bool:
    try:
        os.close(os.open(os.devnull, os.O_RDONLY))
    except PermissionError:
        return False
    return True
