import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import pytest

from awbflow.infra.encryption.master_keys import new_key
from awbflow.infra.release import artifacts
from devstack.install import put_tesseract_on_path
from devstack.samples import awb, invoice
from tests.support.basics import ROOT
from tests.support.product import awbflow


class Copy:
    """The wheel as pip would install it, with its own copies of the other makers' models. Tests may spoil it."""

    def __init__(self, home):
        self.home, self.packages = home, home / "packages"
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", home, ROOT], check=True)
        install = "pip", "install", "--quiet", "--no-deps", "--no-cache", "--compile-bytecode"
        subprocess.run([uv, *install, "-p", sys.executable, "--target", self.packages, *home.glob("*.whl")], check=True)

        put_tesseract_on_path()
        rapidocr = metadata.distribution("rapidocr")
        for name in *artifacts.PPOCR_MODELS, f"rapidocr-{rapidocr.version}.dist-info/METADATA":
            self._take(name, rapidocr.locate_file(name))
        self._take(artifacts.TESSERACT_DATA, artifacts.tesseract_data())

        (home / "awbs.csv").write_text(f"AWB\n{awb(1)}\n")
        (home / "a.pdf").write_bytes(invoice(awb(1)))
        self.work = home / "a.pdf", "--awbs", home / "awbs.csv"

        (home / "private").write_text(new_key())
        key = "--key", f"file:{home / 'private'}"
        (home / "manifest.json").write_text(self("manifest", "make", *key).stdout)
        public_key = self("manifest", "public-key", *key).stdout.strip()
        self.signed = {"AWBFLOW_MANIFEST_FILE": str(home / "manifest.json"), "AWBFLOW_RELEASE_KEY": public_key}

    def __call__(self, *arguments, env=None, code=0):
        own = {"PYTHONPATH": str(self.packages), "TESSDATA_PREFIX": str(self.packages / "tessdata")}
        return awbflow(*arguments, env=own | (env or {}), code=code)

    def _take(self, name, source):
        (self.packages / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self.packages / name)

    @contextmanager
    def spoilt(self, flipped=(), removed=(), added=()):
        before = {name: (self.packages / name).read_bytes() for name in (*flipped, *removed)}
        for name in flipped:
            content = bytearray(before[name])
            content[len(content) // 2] ^= 1
            (self.packages / name).write_bytes(content)
        for name in removed:
            (self.packages / name).unlink()
        for name in added:
            (self.packages / name).write_text("")
        try:
            yield
        finally:
            for name in added:
                (self.packages / name).unlink()
            for name, content in before.items():
                (self.packages / name).write_bytes(content)


@pytest.fixture(scope="session")
def copy(tmp_path_factory):
    return Copy(tmp_path_factory.mktemp("copy"))
