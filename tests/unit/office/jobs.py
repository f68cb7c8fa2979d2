"""A job that tries to get out of its workspace."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from awbflow.infra.sandbox.job import Job


def attempts(job: Job, other_file: str, port: int) -> list[str]:
    """Those that succeed."""
    tries = {
        "write in its folder": lambda: Path("own").write_text("x"),
        "read another file": Path(other_file).read_bytes,
        "write another file": lambda: Path(other_file).write_text("x"),
        "list another folder": lambda: list(Path(other_file).parent.iterdir()),
        "connect": lambda: socket.socket().connect(("127.0.0.1", port)),
        "fork": lambda: os.fork() or os._exit(0),
        "signal": lambda: os.kill(os.getppid(), 0),
    }
    done = []
    for name, one in tries.items():
        with suppress(OSError):
            one()
            done.append(name)
    return done
