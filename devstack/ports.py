"""Free ports on the loopback address."""

import random
import socket

from devstack.errors import StackError

HOST = "127.0.0.1"

# Below the range that the system gives to outgoing connections, one of which
# could otherwise take a server's port while a test has that server down.
_CANDIDATES = range(20_000, 32_000)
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
