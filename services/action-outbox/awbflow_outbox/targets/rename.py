"""A rename that never replaces a file. Python has none, and link-then-unlink is two steps that a crash can part."""

import ctypes
import errno
import os
import sys
from pathlib import Path

_CURRENT_FOLDER = -100
_LINUX_NO_REPLACE = 1
_MACOS_EXCLUSIVE = 4


def rename_without_replacing(source: Path, target: Path) -> None:
    """Renames a file. Raises FileExistsError if the target is taken, and FileNotFoundError if it is gone."""
    if not _renamed_by_kernel(os.fsencode(source), os.fsencode(target)):
        # Windows refuses by itself. On NFS, only this look protects a file that is already there.
        if os.path.lexists(target) and source.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        source.rename(target)


def _renamed_by_kernel(source: bytes, target: bytes) -> bool:
    """Tries the kernel's exclusive rename. False where the system or the file system cannot do it."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None, use_errno=True)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_CURRENT_FOLDER, source, _CURRENT_FOLDER, target, _LINUX_NO_REPLACE)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(source, target, _MACOS_EXCLUSIVE)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code))
    return not failed
