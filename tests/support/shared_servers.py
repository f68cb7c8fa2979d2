"""One set of servers for all of xdist's workers. The first that needs them starts them, and the run's end ends them."""

import fcntl
import os
import pickle
import shutil
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from devstack.servers import Servers, start_together

_ROOT = pytest.StashKey[Path]()
_MEMORY, _ROOM = Path("/dev/shm"), 8 * 2**30


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.stash[_ROOT] = Path(config.workerinput["servers"])
    else:
        config.stash[_ROOT] = root = Path(tempfile.mkdtemp(prefix="awbflow-servers-", dir=_memory()))
        root.chmod(0o711)  # PostgreSQL may run as another user
        config.add_cleanup(lambda: _remove(root))
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a run that is ended cleans up too


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["servers"] = str(node.config.stash[_ROOT])


def _memory():
    """A folder in which syncing costs nothing, if there is a roomy one. A killed server's writes last there too."""
    return _MEMORY if os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > _ROOM else None


def _remove(root):
    if (record := root / "servers.pickle").exists():
        servers = pickle.loads(record.read_bytes())
        for server in servers:  # an orderly stop would first write out its databases and topics
            server.kill()
        servers.postgres.remove_data()
    shutil.rmtree(root)


@contextmanager
def _locked(path, how=fcntl.LOCK_EX):
    with path.open("a") as file:
        fcntl.flock(file, how)
        yield


@pytest.fixture(scope="session")
def servers(pytestconfig):
    root = pytestconfig.stash[_ROOT]
    with _locked(root / "starting.lock"):
        if (record := root / "servers.pickle").exists():
            return pickle.loads(record.read_bytes())
        made = Servers(root)
        # Only a lost machine needs the syncing, and a killed server would leave its usual shared memory behind.
        made.postgres.options = ["--fsync=off", "--dynamic_shared_memory_type=mmap"]
        record.write_bytes(pickle.dumps(made))
        start_together(made)
        return made


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    """A test that kills a server has the servers to itself. The wait does not count towards a test's time limit."""
    root = item.config.stash[_ROOT]
    with ExitStack() as held:
        if item.get_closest_marker("cluster"):
            how = fcntl.LOCK_EX if item.get_closest_marker("outage") else fcntl.LOCK_SH
            with _locked(root / "queue.lock"):  # or those that share could keep an outage waiting for ever
                held.enter_context(_locked(root / "using.lock", how))
        return (yield)
