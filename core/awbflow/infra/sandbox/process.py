"""One child process, seen from its parent: start it, exchange lines with it, kill it."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from awbflow.domain.limits import MEGABYTE

LONGEST_LINE = 128 * MEGABYTE

# Only what an interpreter needs to find itself and its libraries. Settings and secrets stay behind.
_INHERITED = ("PATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
_SET_TO_ONE = (
    "MALLOC_ARENA_MAX",  # further arenas reserve address space, which is what the memory limit counts
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "ORT_DISABLE_TELEMETRY",
    "PYTHONUTF8",
    "VECLIB_MAXIMUM_THREADS",
)
# glibc would return each page-sized buffer to the kernel, and faulting the next one in costs more than filling it.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * MEGABYTE), "MALLOC_TRIM_THRESHOLD_": str(96 * MEGABYTE)}


class Process:
    def __init__(self, files: list[IO[bytes]]) -> None:
        """Start a child that inherits `files`, and will know them as `self.inherited`."""
        self.inherited, options = _sharing(files)
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=1)
        self._ended = False
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._attend, args=(options, started), name="sandbox", daemon=True).start()
        self._child = started.result()

    def _attend(self, options: dict[str, Any], started: Future[subprocess.Popen[bytes]]) -> None:
        # Linux kills the child when the thread that started it ends. This thread lasts as long as the child does.
        try:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "awbflow.infra.sandbox.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # parsers quote the document in their complaints
                env=_environment(),
                cwd=Path(sys.executable).anchor,  # ours may be removed while the child lives
                **options,
            )
        except Exception as error:  # noqa: BLE001
            started.set_exception(error)
            return
        _pass_on_niceness(child.pid)
        started.set_result(child)
        try:
            with cast(IO[bytes], child.stdout) as replies:
                while line := replies.readline(LONGEST_LINE):
                    self._lines.put(line)
        finally:
            self._lines.put(b"")

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def send(self, line: bytes) -> None:
        requests = cast(IO[bytes], self._child.stdin)
        with suppress(OSError):  # the child is dead, as `receive` will say
            requests.write(line)
            requests.flush()

    def receive(self, seconds: float | None) -> bytes:
        """The child's next line, or nothing if it has died."""
        try:
            line = self._lines.get(timeout=seconds)
        except queue.Empty:
            raise TimeoutError from None
        self._ended = not line
        return line

    def kill(self) -> int:
        """End the child if it still runs, and return its exit code."""
        if sys.platform != "win32" and self._child.returncode is None:
            with suppress(OSError):  # with any program that it has started
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()
        with suppress(OSError):
            cast(IO[bytes], self._child.stdin).close()
        while not self._ended:
            self.receive(None)
        return self._child.wait()


def _pass_on_niceness(pid: int) -> None:
    """Linux may share the cores between sessions first, and a child's new session starts at full priority."""
    if sys.platform == "linux" and (niceness := os.nice(0)) > 0:
        for _ in range(10):
            try:
                Path(f"/proc/{pid}/autogroup").write_text(str(niceness))
                return
            except BlockingIOError:  # it allows one change in a tenth of a second
                time.sleep(0.11)
            except OSError:  # this kernel has no such groups
                return


def _environment() -> dict[str, str]:
    return (
        {name: os.environ[name] for name in _INHERITED if name in os.environ}
        | dict.fromkeys(_SET_TO_ONE, "1")
        | _KEEP_FREED_MEMORY
        | {"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path if entry)}
    )


def _sharing(files: list[IO[bytes]]) -> tuple[list[int], dict[str, Any]]:
    """The files' numbers, and Popen's options to pass them on and to keep the terminal's Ctrl-C from the child."""
    numbers = [file.fileno() for file in files]
    if sys.platform == "win32":
        import msvcrt

        numbers = [msvcrt.get_osfhandle(number) for number in numbers]
        for handle in numbers:
            os.set_handle_inheritable(handle, True)
        startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": numbers})
        return numbers, {"startupinfo": startup, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return numbers, {"pass_fds": numbers, "start_new_session": True}
