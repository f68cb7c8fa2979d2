"""An address is refused wherever a command takes a path."""

import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from awbflow.domain.addresses import is_address
from awbflow.domain.errors import Refused
from awbflow_cli.main import app


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    def of(line):
        with pytest.raises(Refused) as refused:
            CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert list(tmp_path.iterdir()) == []
        return str(refused.value)

    monkeypatch.chdir(tmp_path)
    return of


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("targets folder printer {} --out out", "PATH"),
        ("sites create yyz --folder {} --out out", "--folder"),
        ("sites set default --inbox {} --out out", "--inbox"),
        ("run scans --awbs list.csv --out {}", "--out"),
        ("run scans {} --awbs list.csv --out out", "PATH"),
        ("serve --awbs {} --out out", "--awbs"),
        ("awbs watch {} --out out", "LIST"),
        ("backup {} --out out", "FOLDER"),
        ("restore backup.tar --out {}", "--out"),
        ("restore backup.tar --ledger {} --out out", "--ledger"),
    ],
)
def test_nothing_is_made_from_an_address(refusal, line, name):
    said = refusal(line.format("ipp://printer.invalid/queue"))
    assert said.startswith(f"{name} takes a path, and that is an address. awbflow does not talk to printers.")


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("s3://paperwork/yyz", "awbflow targets s3"),
        ("HTTPS://tms.invalid/hook", "awbflow targets webhook"),
        ("file:///mnt/yyz", "without file://"),
        ("smb://ana:hunter2@nas.invalid/print", "Mount the share"),
        ("nas.invalid:/export/print", "Mount the share"),
        (r"\\nas.invalid\print", "Mount the share"),
        ("//nas.invalid/print", "Mount the share"),
        (r"P:\print", "Mount the share"),
    ],
)
def test_the_refusal_says_what_to_do_instead(refusal, address, advice):
    said = refusal(f"targets folder printer '{address}' --out out")
    assert advice in said
    assert "hunter2" not in said


@pytest.mark.parametrize("path", ["/mnt/a:/b", "2027-01-02T09:15", "shift 06:00/out", "out", "../ipp"])
def test_a_path_with_a_colon_is_still_a_path(path):
    assert not is_address(str(Path(path)), on_windows=False)


@pytest.mark.parametrize("path", [r"C:\print", "C:/print", r"\\nas\print", r"\\?\C:\print"])
def test_drives_and_shares_are_paths_on_windows(path):
    assert not is_address(path, on_windows=True)
    assert is_address(r"ipp:\printer\queue", on_windows=True)
