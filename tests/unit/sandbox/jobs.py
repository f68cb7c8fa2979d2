"""Jobs that behave, and misbehave, on purpose."""

import errno
import os
import socket
import sys
import time
from pathlib import Path

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox.job import Job, mapped


def shout(job: Job, times: int) -> int:
    print("chatter from a library", flush=True)
    with mapped(job.source) as data:
        return job.output.write(data[:].upper() * times)


def pid(job: Job) -> int:
    return os.getpid()


def environment(job: Job) -> dict[str, str]:
    return dict(os.environ)


def spin(job: Job) -> None:
    """Like a stuck parser, it never lets go of the interpreter lock."""
    sum(range(sys.maxsize))


def plod(job: Job, pages: int, seconds: float) -> int:
    for _ in range(pages):
        job.step()
        time.sleep(seconds)
    return pages


def hog(job: Job, megabytes: int) -> int:
    return len(bytearray(megabytes << 20))


def flood(job: Job) -> None:
    job.output.seek(1 << 40)
    job.output.write(b"x")


def crash(job: Job) -> None:
    os._exit(7)


def complain(job: Job) -> None:
    job.output.write(b"half")
    raise ValueError(job.source.read().decode())


def turn_away(job: Job) -> None:
    raise BadDocument(Reason.PASSWORD_PROTECTED)


def attempt(job: Job, what: str, path: str) -> str:
    actions = {
        "read": Path(path).read_bytes,
        "create": Path(path + ".new").touch,
        "remove": Path(path).unlink,
        "socket": socket.socket,
        "fork": lambda: os.fork() or os._exit(0),
        "signal": lambda: os.kill(os.getppid(), 0),
    }
    try:
        actions[what]()
    except OSError as error:
        return errno.errorcode[error.errno]
    return "allowed"
