"""The Linux system calls that a locked-down child may make.

The filter is assembled here because libseccomp is a system package, and the wheel must work without any.
"""

import ctypes
import errno
import os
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
    "set_robust_list": (273, 99),
    "getrandom": (318, 278),
    "rseq": (334, 293),
}
# Allowed with one value of one argument. Name: (numbers, argument, value).
_ALLOWED_IF = {
    "fcntl": ((72, 25), 1, 1030),  # F_DUPFD_CLOEXEC, for Python's mmap; other commands can signal processes
    "newfstatat": ((262, 79), 3, 0x1000),  # AT_EMPTY_PATH, which is how some versions of glibc spell fstat
}
# A program that opens files makes too many kinds of call to list, so these are denied it: sockets, new processes,
# reaching into other processes or the kernel, and the changes to files that Landlock does not see. None: no such call.
_DENIED_TO_PROGRAMS = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "io_uring_setup": (425, 425),
    "fork": (57, None),
    "vfork": (58, None),
    "execve": (59, 221),
    "execveat": (322, 281),
    "kill": (62, 129),
    "tkill": (200, 130),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "pidfd_open": (434, 434),
    "pidfd_send_signal": (424, 424),
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "unshare": (272, 97),
    "setns": (308, 268),
    "mount": (165, 40),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "init_module": (175, 105),
    "finit_module": (313, 273),
    "open_by_handle_at": (304, 265),
    "truncate": (76, 45),
    "chmod": (90, None),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
}
_CLONE, _TGKILL, _PRLIMIT = (56, 220), (234, 131), (302, 261)
_CLONE3, _FIRST_UNKNOWN, _CLONE_THREAD = 435, 447, 0x10000
_SECCOMP = (317, 277)
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_MACHINES = ("x86_64", "aarch64")

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _JUMP_IF_SET, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW = 0x7FFF0000
_DENY = 0x00050000 | errno.EPERM  # an error, not a kill: libraries probe for files that they can do without
_NO_SUCH_CALL = 0x00050000 | errno.ENOSYS  # at which libraries fall back on an older call
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER, _ALL_THREADS = 38, 1, 1


def supported() -> bool:
    return sys.platform == "linux" and platform.machine() in _MACHINES and sys.maxsize > 2**32


def apply(*, may_open_files: bool = False) -> None:
    """Filters this process's calls, for good."""
    machine = _MACHINES.index(platform.machine())
    program = [
        _instruction(_LOAD, _ARCH_AT),
        _instruction(_JUMP_IF_EQUAL, _AUDIT_ARCH[machine], skip_if_so=1),
        _instruction(_RETURN, _DENY),
        _instruction(_LOAD, _NUMBER_AT),
        *(_rules_for_programs if may_open_files else _rules_for_parsers)(machine),
    ]
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(*map(ctypes.c_ulong, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))) or libc.syscall(
        *map(ctypes.c_long, (_SECCOMP[machine], _SET_MODE_FILTER, _ALL_THREADS)), header
    ):
        raise OSError(ctypes.get_errno(), "the kernel refused the seccomp filter")


def _rules_for_parsers(machine: int) -> list[bytes]:
    program = _only_threads(machine)  # the HEIC decoder needs one
    for numbers in _ALLOWED.values():
        program += _answer(numbers[machine], _ALLOW)
    for numbers, argument, value in _ALLOWED_IF.values():
        program += _allow_only_if(numbers[machine], argument, _JUMP_IF_EQUAL, value)
    return [*program, _instruction(_RETURN, _DENY)]


def _rules_for_programs(machine: int) -> list[bytes]:
    program = _answer(_FIRST_UNKNOWN, _NO_SUCH_CALL, _JUMP_IF_AT_LEAST)
    program += _only_threads(machine)
    for numbers in _DENIED_TO_PROGRAMS.values():
        if (number := numbers[machine]) is not None:
            program += _answer(number, _DENY)
    program += _allow_only_if(_TGKILL[machine], 0, _JUMP_IF_EQUAL, os.getpid())
    program += _allow_only_if(_PRLIMIT[machine], 0, _JUMP_IF_EQUAL, 0)
    return [*program, _instruction(_RETURN, _ALLOW)]


def _only_threads(machine: int) -> list[bytes]:
    """Allows new threads, which share the filter, and no new process. A filter cannot see clone3's flags."""
    return _answer(_CLONE3, _NO_SUCH_CALL) + _allow_only_if(_CLONE[machine], 0, _JUMP_IF_SET, _CLONE_THREAD)


def _answer(number: int, answer: int, test: int = _JUMP_IF_EQUAL) -> list[bytes]:
    return [_instruction(test, number, skip_if_not=1), _instruction(_RETURN, answer)]


def _allow_only_if(number: int, argument: int, test: int, value: int) -> list[bytes]:
    return [
        _instruction(_JUMP_IF_EQUAL, number, skip_if_not=4),
        _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument),
        *_answer(value, _ALLOW, test),
        _instruction(_RETURN, _DENY),
    ]


def _instruction(code: int, operand: int, *, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_so, skip_if_not, operand)
