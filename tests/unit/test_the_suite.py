"""The tests' own layout and marks."""

import re
import subprocess

import pytest

from devstack import install
from devstack.errors import StackError
from tests.support import needs, product
from tests.support.basics import ROOT, down

TESTS = ROOT / "tests"


def test_only_helpers_in_support_are_imported():
    other = re.compile(r"^\s*(from|import) (\.|tests(?!\.support)\b)", re.MULTILINE)
    assert [path for path in TESTS.rglob("*.py") if other.search(path.read_text(encoding="utf-8"))] == []


def test_each_test_is_in_a_folder_that_allows_what_it_needs(request):
    def is_misplaced(item):
        if item.get_closest_marker("browser"):
            return not item.path.is_relative_to(TESTS / "e2e/browser")
        has_database = item.get_closest_marker("cluster") or {"embedded", "ports"} & set(item.fixturenames)
        return has_database and item.path.is_relative_to(TESTS / "unit")

    assert [item.nodeid for item in request.session.items if is_misplaced(item)] == []


class Examples:
    def plain(self):
        return product.lines("")

    def through_a_helper(self):
        return [product.awbflow(word) for word in "ab"]

    def directly(self):
        with down(install.install()):
            subprocess.run([], check=True)


@pytest.mark.parametrize(
    ("function", "marks"),
    [
        (Examples.plain, set()),
        (Examples.through_a_helper, {"process"}),
        (Examples, {"process", "cluster", "outage"}),
    ],
)
def test_a_need_is_found_through_helpers(function, marks):
    assert needs.marks_of(function) == marks


def test_a_test_without_a_mark_installs_nothing():
    with pytest.raises(StackError, match="no mark"):
        install.once("anything", "", pytest.fail)
