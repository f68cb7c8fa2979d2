"""The Linux system calls that a locked-down child may make.

The filter is assembled here because libseccomp is a system package, and the wheel must work without any.
"""

import ctypes
import errno
import platform
import struct
import sys

# Name: (x86_64, aarch64), as in unistd.h. None opens a file, makes a socket, or starts or signals a process.
_ALLOWED = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "fstat": (5, 80),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "getpid": (39, 172),
    "exit": (60, 93),
    "getcwd": (79, 17),
    "gettimeofday": (96, 169),
    "gettid": (186, 178),
    "futex": (202, 98),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "exit_group": (231, 94),
    "getrandom": (318, 278),
}
# Allowed with one value of one argument. Name: (numbers, argument, value).
_ALLOWED_IF = {
    "fcntl": ((72, 25), 1, 1030),  # F_DUPFD_CLOEXEC, for Python's mmap; other commands can signal processes
    "newfstatat": ((262, 79), 3, 0x1000),  # AT_EMPTY_PATH, which is how some versions of glibc spell fstat
}
_SECCOMP = (317, 277)
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_MACHINES = ("x86_64", "aarch64")

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW = 0x7FFF0000
_DENY = 0x00050000 | errno.EPERM  # an error, not a kill: libraries probe for files that they can do without
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER, _ALL_THREADS = 38, 1, 1


def supported() -> bool:
    return sys.platform == "linux" and platform.machine() in _MACHINES and sys.maxsize > 2**32


def apply() -> None:
    """Deny every other call to this process, for good."""
    machine = _MACHINES.index(platform.machine())
    program = _assemble(machine)
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(*map(ctypes.c_ulong, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))) or libc.syscall(
        *map(ctypes.c_long, (_SECCOMP[machine], _SET_MODE_FILTER, _ALL_THREADS)), header
    ):
        raise OSError(ctypes.get_errno(), "the kernel refused the seccomp filter")


def _assemble(machine: int) -> list[bytes]:
    program = [
        _instruction(_LOAD, _ARCH_AT),
        _instruction(_JUMP_IF_EQUAL, _AUDIT_ARCH[machine], skip_if_so=1),
        _instruction(_RETURN, _DENY),
        _instruction(_LOAD, _NUMBER_AT),
    ]
    for numbers in _ALLOWED.values():
        program += [_instruction(_JUMP_IF_EQUAL, numbers[machine], skip_if_not=1), _instruction(_RETURN, _ALLOW)]
    for numbers, argument, value in _ALLOWED_IF.values():
        program += [
            _instruction(_JUMP_IF_EQUAL, numbers[machine], skip_if_not=4),
            _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument),
            _instruction(_JUMP_IF_EQUAL, value, skip_if_not=1),
            _instruction(_RETURN, _ALLOW),
            _instruction(_RETURN, _DENY),
        ]
    return [*program, _instruction(_RETURN, _DENY)]


def _instruction(code: int, operand: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, operand)
