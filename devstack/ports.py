"""Where a server listens: its host, and a free port."""

import os
import random
import socket
from dataclasses import dataclass

from devstack.errors import StackError

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Host:
    address: str
    launcher: tuple[str, ...] = ()
    """Put before a command, it runs that on the host. See `network.py`."""


HERE = Host(HOST)

# Below the range that the system gives to outgoing connections, one of which
# could otherwise take a server's port while a test has that server down.
# Tests that run side by side each get a share of their own, for the same reason.
_SHARE = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_CANDIDATES = range(20_000 + _SHARE, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_untried = iter(random.SystemRandom().sample(_CANDIDATES, len(_CANDIDATES)))


def free_port() -> int:
    """A port that nothing holds now, and that this process has not been given before."""
    for port in _untried:
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port
    raise StackError(f"No port from {_CANDIDATES[0]} to {_CANDIDATES[-1]} is free.")
