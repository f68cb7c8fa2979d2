"""What commands share to print lists and to refuse paths."""

import pytest

from awbflow.domain.errors import Refused
from awbflow.infra.disk import disk_refusals
from awbflow_cli.output.tables import print_listing


@pytest.mark.parametrize(
    ("as_json", "printed"), [(False, "NAME  WAITING\na     0\nb     -\n"), (True, '{"name":"a"}\n{"name":"b"}\n')]
)
def test_a_listing_is_a_table_or_json_lines(capsys, as_json, printed):
    print_listing([{"name": "a"}, {"name": "b"}], ("NAME", "WAITING"), [("a", 0), ("b", None)], as_json=as_json)
    assert capsys.readouterr().out == printed


def test_a_path_that_does_not_open_is_refused_with_the_cause(tmp_path):
    with (
        pytest.raises(Refused, match=r"^Cannot read it: No such file or directory\.$"),
        disk_refusals("Cannot read it"),
    ):
        (tmp_path / "absent").read_bytes()
