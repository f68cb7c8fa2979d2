"""Process set-up for a long-running command: the installation's check, stop signals, priority and a listening port."""

import os
import signal
import socket
import sys
from threading import Event, Thread

import structlog

from awbflow.domain.errors import Refused
from awbflow.infra.release import installed
from awbflow.infra.release.installed import Needs
from awbflow_admin.wiring import Service

_LOW_PRIORITY = 10
_NEEDS = {None: Needs.TESSERACT, Service.OCR: Needs.TESSERACT, Service.DEDUP: Needs.PPOCR, Service.CONSOLE: Needs.PPOCR}


def needs_of(service: Service | None) -> Needs:
    """What a service needs installed. None stands for the whole pipeline."""
    return _NEEDS.get(service, Needs.NOTHING_ELSE)


def check_installation(service: Service | None = None) -> None:
    """Checks code and models against the release's manifest, and logs that. Call it once logging is set up."""
    ours = installed.checked(needs_of(service))
    structlog.get_logger().info(
        "manifest checked", manifest=ours.manifest.id, release=ours.manifest.release, trust=ours.trust.value
    )


def stop_on_signals() -> Event:
    """An event that the first SIGTERM or Ctrl-C sets. A second ends the process, which loses nothing either."""
    stop = Event()

    def ask(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # From another thread: this one may have been interrupted while it held the event's lock.
        Thread(target=stop.set).start()
        if number == signal.SIGINT and sys.stderr.isatty():
            os.write(2, b"\nFinishing the work in hand. Press Ctrl-C again to stop at once: nothing is lost.\n")

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, ask)
    return stop


def lower_priority(pid: int = 0) -> None:
    """Lowers a process's priority, and that of the threads and children that it starts from now on. 0 is this one.

    Not to the lowest, since live work waits for a replay's worker that holds the embedded database.
    """
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, pid, max(_LOW_PRIORITY, os.nice(0)))


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refused(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --host or --port."
        ) from None
