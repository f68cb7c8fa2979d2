"""Makes once in each test process what every test would otherwise make again. Commands run as processes share none."""

import gc
from functools import cache
from threading import Lock

import botocore.session
import fastapi.applications
import pytest
from fastapi.routing import _IncludedRouter
from sqlalchemy import Engine, event
from sqlalchemy.util import LRUCache

from awbflow.infra.sandbox import parent
from awbflow.infra.sandbox.parent import Sandbox

_MOST_SPARE_CHILDREN = 8


class _SpareChildren:
    """The children of closed sandboxes, which the next sandbox with the same module and limits takes over.

    A child that a job has spoilt or worn out is still ended, since the sandbox does that within `run`.
    """

    def __init__(self):
        self._spare, self._busy, self._lock = [], set(), Lock()
        self._new, self._run, self._close = parent._Child, Sandbox.run, Sandbox.close

    def lend(self, patch):
        patch.setattr(parent, "_Child", self._take)
        patch.setattr(Sandbox, "run", lambda *given, **more: self._work(*given, **more))
        patch.setattr(Sandbox, "close", lambda sandbox: self._keep(sandbox))

    def _take(self, *kind):
        with self._lock:
            for index, (its_kind, child) in enumerate(self._spare):
                if its_kind == kind and child.process.alive:
                    return self._spare.pop(index)[1]
        return self._new(*kind)

    def _work(self, sandbox, *given, **more):
        self._busy.add(sandbox)
        try:
            return self._run(sandbox, *given, **more)
        finally:
            self._busy.discard(sandbox)

    def _keep(self, sandbox):
        if sandbox in self._busy or sandbox._child is None:
            self._close(sandbox)
        else:
            with self._lock:
                self._spare.insert(0, ((sandbox._module, sandbox._limits, sandbox._workspace), sandbox._child))
                sandbox._child = None
            self.end(keeping=_MOST_SPARE_CHILDREN)

    def end(self, keeping=0):
        with self._lock:
            while len(self._spare) > keeping:
                self._spare.pop()[1].close()


class _Statements(LRUCache):
    """Compiled SQL. SQLAlchemy's key begins with one engine's dialect, for which this takes the dialect's name."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


def _once_for_each(key_of, make):
    made = {}

    def kept(*given, **more):
        if (key := key_of(*given, **more)) not in made:
            made[key] = make(*given, **more)
        return made[key]

    return kept


def _share_routes(patch):
    """FastAPI works out each route and the OpenAPI document again for every app, though ours are always the same."""
    build = _IncludedRouter._build_effective_context
    build = _once_for_each(lambda router, route: (router.include_context.prefix, id(route)), build)
    patch.setattr(_IncludedRouter, "_build_effective_context", build)
    describe = _once_for_each(lambda title, routes, **_: (title, len(routes)), fastapi.applications.get_openapi)
    patch.setattr(fastapi.applications, "get_openapi", describe)


def pytest_configure(config):
    config.addinivalue_line("markers", "own_sandboxes: each sandbox starts a child of its own, and ends it")


@pytest.fixture(scope="session", autouse=True)
def _made_once():
    statements, spare = _Statements(5000), _SpareChildren()
    event.listen(Engine, "engine_connect", lambda db: db.execution_options(compiled_cache=statements))
    gc.freeze()  # the collector need never again look through all that has been imported
    gc.set_threshold(20_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(botocore.session, "create_loader", cache(botocore.session.create_loader))  # S3's description
        _share_routes(patch)
        yield spare
    spare.end()
    gc.unfreeze()


@pytest.fixture(autouse=True)
def _spare_children(_made_once, request):
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("own_sandboxes"):
            _made_once.lend(patch)
        yield
