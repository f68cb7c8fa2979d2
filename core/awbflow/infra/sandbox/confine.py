"""The limits that a child puts on itself, as far as its system supports them."""

import ctypes
import faulthandler
import os
import signal
import struct
import sys
from contextlib import suppress
from pathlib import Path

from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.infra.sandbox import landlock, seccomp
from awbflow.infra.sandbox.protocol import Workspace

_PR_SET_PDEATHSIG = 1
_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000


def die_with(parent: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:  # it died before we asked
            os._exit(1)


def set_backstop(seconds: float | None) -> None:
    """Sets a timer that ends the process. Off Linux nothing else ends an orphan whose parser is stuck."""
    if sys.platform != "linux":
        if seconds is None:
            faulthandler.cancel_dump_traceback_later()
        else:
            faulthandler.dump_traceback_later(seconds, exit=True)  # a timer that needs no interpreter lock


def limit_resources(limits: Limits) -> None:
    if sys.platform != "win32":
        import resource

        wanted = {
            resource.RLIMIT_CORE: 0,
            # An output may outgrow its source: images are recompressed, and a batch holds many files.
            resource.RLIMIT_FSIZE: max(10 * limits.file_bytes, limits.unpacked_bytes, 256 * MEGABYTE),
            resource.RLIMIT_AS: limits.memory_bytes,
        }
        for kind, most in wanted.items():
            with suppress(ValueError):  # the limit is already lower, or this is macOS refusing one on memory
                resource.setrlimit(kind, (most, most))
        with suppress(OSError):  # when a container runs out of memory, Linux should take us and not the worker
            Path("/proc/self/oom_score_adj").write_text("1000")


def lock_down(workspace: Workspace | None = None) -> None:
    if workspace:
        _enter(workspace)
    if seccomp.supported():
        seccomp.apply(may_open_files=workspace is not None)


def _enter(workspace: Workspace) -> None:
    os.chdir(workspace.folder)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), workspace.folder))
    if landlock.version():
        landlock.apply(map(Path, workspace.readable), Path(workspace.folder))
    if sys.platform == "win32":  # a job object ends the programs that we start when we end
        kernel = ctypes.windll.kernel32
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job, limits = ctypes.c_void_p(kernel.CreateJobObjectW(None, None)), struct.pack("16xI124x", _KILL_ON_JOB_CLOSE)
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
