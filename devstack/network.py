"""Test hosts that can be cut off from each other: network namespaces, joined by veth pairs to a bridge.

The bridge is in a private namespace too, so no interface or route of the machine is touched. No namespace has a name,
so each goes with its last process, however that ends. The addresses are from 127.0.0.0/8, and 127.0.0.1 is the bridge's
from every host, so that what listens on loopback serves them all.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from devstack.errors import StackError
from devstack.ports import HERE, HOST, Host

_PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
_ENTERED = "DEVSTACK_PRIVATE_NETWORK"
_BRIDGE, _WIRE = "bridge0", "wire0"
_BRIDGES_MAC, _NOBODYS_MAC = "02:00:00:00:00:01", "02:00:00:00:00:ff"


def enter_private_network() -> None:
    """Runs this program again from its start, in a network namespace of its own. There, it returns."""
    if os.environ.get(_ENTERED):
        return
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = [_program("unshare"), "--net", *as_user]
    trial = [*unshare, _program("ip"), "link", "add", "name", _BRIDGE, "type", "veth", "peer", "name", _WIRE]
    if (tried := subprocess.run(trial, capture_output=True, text=True)).returncode:
        raise StackError(f"This account may not make network namespaces with veth pairs ({tried.stderr.strip()}).")
    os.execve(unshare[0], [*unshare, sys.executable, *sys.orig_argv[1:]], os.environ | {_ENTERED: "1"})


@contextmanager
def joined_hosts(names: Sequence[str]) -> Iterator[dict[str, Host]]:
    """Hosts that reach each other and this process, which must have entered a private network."""
    addresses = subprocess.run([_program("ip"), "-oneline", "address"], capture_output=True, check=True).stdout
    if not os.environ.get(_ENTERED) or addresses:
        raise StackError("Test hosts are made only in a new private network.")
    _ip(HERE, f"link add name {_BRIDGE} address {_BRIDGES_MAC} type bridge")
    _bring_up(HERE, _BRIDGE)
    # With no address but 127.0.0.1, glibc tells Kafka's client that there is no IPv4.
    _ip(HERE, f"address add 127.0.0.2/8 dev {_BRIDGE} scope global")
    with ExitStack() as stack:
        hosts = {}
        for number, name in enumerate(names, 1):
            # It holds the namespace until its input ends, as that does when this process ends.
            command = [_program("unshare"), "--net", "sh", "-c", "echo && exec cat"]
            holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            if not (holder.stdout and holder.stdout.readline()):
                raise StackError(f"The network namespace of {name} could not be made.")
            hosts[name] = Host(f"127.0.1.{number}", (_program("nsenter"), f"--net=/proc/{holder.pid}/ns/net"))
            port = f"port{number}"
            pair = f"link add name {port} type veth peer name {_WIRE} netns {holder.pid}"
            _ip(HERE, pair, f"link set dev {port} master {_BRIDGE} up")
            _bring_up(hosts[name], _WIRE)
        yield hosts


@contextmanager
def partitioned(one: Host, others: Iterable[Host]) -> Iterator[None]:
    """Packets between a host and these others vanish, with no error, since they are sent to a card that nobody has."""
    with ExitStack() as healing:
        for other in others:
            for near, far in (one, other), (other, one):
                entry = f"{far.address} dev {_BRIDGE if near == HERE else _WIRE}"
                _ip(near, f"neighbour replace {entry} lladdr {_NOBODYS_MAC} nud permanent")
                healing.callback(_ip, near, f"neighbour delete {entry}")
        yield


def _bring_up(host: Host, device: str) -> None:
    _run(host, ["sh", "-c", f"echo 1 > /proc/sys/net/ipv4/conf/{device}/route_localnet"])
    own = f"address add {host.address}/8 dev {device} scope global"
    _ip(host, "link set dev lo up", f"address delete {HOST}/8 dev lo", own, f"link set dev {device} up")


def _ip(host: Host, *commands: str) -> None:
    _run(host, [_program("ip"), "-batch", "-"], "".join(f"{command}\n" for command in commands))


def _run(host: Host, command: list[str], text: str = "") -> None:
    done = subprocess.run([*host.launcher, *command], input=text, capture_output=True, text=True)
    if done.returncode:
        raise StackError(f"The network of the test host {host.address} could not be set: {done.stderr.strip()}")


def _program(name: str) -> str:
    if not (path := shutil.which(name, path=_PATH)):
        raise StackError(f"Test hosts need the program {name}, from Linux's iproute2 or util-linux.")
    return path
