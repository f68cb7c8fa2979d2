"""awbflow installed outside the checkout, with no other program on its PATH."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from devstack.samples import awb
from tests.support.basics import ROOT
from tests.support.paperwork import Paperwork
from tests.support.product import decisions, lines, printed

UV = Path(sys.executable).with_name("uv")


def call(*command, **options):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it stands, committed."""
    copy = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    for step in (("init",), ("add", "."), (*author, "commit", "-m", "test")):
        call("git", *step, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_awbflow_reads_scans_and_prints(repository, tmp_path, source):
    if source == "wheel":
        call(UV, "build", "--quiet", "--out-dir", tmp_path / "dist", repository)  # by way of the sdist
        (package,) = (tmp_path / "dist").glob("*.whl")
    else:
        package = f"git+{repository.as_uri()}"
    venv = tmp_path / "venv"
    call(UV, "venv", "--quiet", "--python", sys.executable, venv)
    call(UV, "pip", "install", "--quiet", "--python", venv, "-c", ROOT / "requirements" / "runtime.txt", package)

    day = Paperwork(tmp_path / "documents", tmp_path / "awbs.csv")
    day.filed("text.pdf", awb(1), seed=1)
    day.filed("scan.pdf", awb(2), seed=2, turn=270)
    bare = {"PATH": str(venv / "bin"), "TMPDIR": os.fspath(tmp_path)}
    call("awbflow", "run", "documents", "--awbs", "awbs.csv", "--out", "out", cwd=tmp_path, env=bare)
    assert decisions(lines((tmp_path / "out" / "results.jsonl").read_text())) == day.expected
    assert printed(tmp_path / "out") == day.pages
