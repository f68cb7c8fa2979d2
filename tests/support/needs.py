"""Marks each test with what it needs, found by following the names in its code and its fixtures' code."""

import dis
import inspect
import os
from functools import cache
from types import CodeType

import pytest

from devstack.install import REFUSE, put_tesseract_on_path

NEEDS = {
    "cluster": ("tests.support.shared_servers", "devstack.greenmail", "devstack.install.install"),
    "outage": ("tests.support.basics.down", "tests.support.basics.frozen", "ops.chaos.run"),
    "browser": ("playwright",),
    "model": (
        "devstack.ollama",
        "devstack.install.put_tesseract_on_path",
        "devstack.samples.scanned",
        "ops.bundle.models",
        "awbflow_ocr.fast_reader",
        "awbflow_ocr.deep_reader",
        "awbflow.documents.compare.reread",
    ),
    "process": ("subprocess", "devstack.releases"),
}
"""Each mark, and the modules, classes and functions whose use earns it."""
_ON_SERVERS = ("cluster", "s3")
"""The parameters by which a fixture chooses the real servers."""


def pytest_configure(config):
    for mark in NEEDS:
        config.addinivalue_line("markers", f"{mark}: a need, which tests/support/needs.py finds")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for mark in needs_of(item):
            item.add_marker(mark)
    # The first worker begins with the outages, while the others begin further on, with tests that need no server.
    items.sort(key=lambda item: [not item.get_closest_marker(mark) for mark in ("outage", "cluster")])
    return (yield)


def pytest_runtest_setup(item):
    if any(map(item.get_closest_marker, NEEDS)):
        os.environ.pop(REFUSE, None)
        put_tesseract_on_path()  # in each worker, whichever of them installed the servers
    else:
        os.environ[REFUSE] = "This test has no mark for that: see tests/support/needs.py."


def needs_of(item):
    fixtures = (one.func for every in item._fixtureinfo.name2fixturedefs.values() for one in every[-1:])
    marks = set().union(*map(marks_of, (item.function, *fixtures)))
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(isinstance(one, str) and one in _ON_SERVERS for one in parameters):
        marks.add("cluster")
    return marks if "cluster" in marks else marks - {"outage"}  # a fixture may kill a server only on one side


@cache
def marks_of(function):
    seen, waiting = set(), [function]
    while waiting:
        if (one := waiting.pop()) not in seen:
            seen.add(one)
            waiting += _used_by(one)
    names = [f"{_name(one)}." for one in seen]
    return {mark for mark, them in NEEDS.items() for one in them if any(name.startswith(f"{one}.") for name in names)}


def _name(thing):
    return thing.__name__ if inspect.ismodule(thing) else f"{thing.__module__}.{thing.__qualname__}"


@cache
def _used_by(thing):
    """The modules, classes and functions that one of the tests' own classes or functions names."""
    if inspect.ismodule(thing) or not _name(thing).startswith("tests."):
        return []
    if inspect.isclass(thing):
        found = [*thing.__bases__, *vars(thing).values()]
    else:
        function = inspect.unwrap(thing)
        found = _globals_in(function.__code__, function.__globals__)
    return [one for one in found if inspect.ismodule(one) or inspect.isclass(one) or inspect.isfunction(one)]


def _globals_in(code, scope):
    last = None
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield (last := scope.get(step.argval))
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(last):
            yield (last := vars(last).get(step.argval))
        else:
            last = None
            if isinstance(step.argval, CodeType):
                yield from _globals_in(step.argval, scope)
