"""make check-bundle: does what a site with no internet would do. It needs only the standard library."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DEMO_ENDS = {
    "invoice.pdf": "matched",
    "resent invoice.pdf": "matched",
    "scan.pdf": "matched",
    "scan sideways.pdf": "matched",
    "unlisted shipment.pdf": "needs_review",
}
ANOTHER_KEY = "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="  # the public key of RFC 8032's first test


def ways_out() -> list[str]:
    """Every address and route of this network namespace. The kernel is asked, and nothing is sent."""
    tables = ((Path("/proc/self/net", name), header) for name, header in (("route", 1), ("if_inet6", 0)))
    lines = [line for table, header in tables if table.exists() for line in table.read_text().splitlines()[header:]]
    return lines + [line for line in Path("/proc/self/net/fib_trie").read_text().splitlines() if "|--" in line]


class Site:
    """A bare folder, and none of our variables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {"PATH": os.defpath, "HOME": str(folder), "PYTHON": os.path.realpath(sys.executable)}
        if tesseract := shutil.which("tesseract"):
            self.variables["PATH"] += os.pathsep + str(Path(tesseract).parent)

    def run(self, *command: str | Path) -> None:
        require(subprocess.run(command, cwd=self.folder, env=self.variables).returncode == 0, f"{command} failed")

    def is_refused(self, naming: str, *command: str | Path) -> None:
        done = subprocess.run(command, cwd=self.folder, env=self.variables, capture_output=True, text=True)
        require(done.returncode != 0 and naming in done.stderr, f"{command} was not refused for {naming}")
        print(done.stderr.strip())


def require(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"check-bundle: {otherwise}.")


@contextmanager
def step(title: str) -> Iterator[None]:
    print(f"\n== {title}")
    started = time.monotonic()
    yield
    print(f"({time.monotonic() - started:.0f} s)")


@contextmanager
def one_byte_flipped(path: Path) -> Iterator[None]:
    whole = path.read_bytes()
    middle = len(whole) // 2
    path.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    yield
    path.write_bytes(whole)


def check(archive: Path, key: str, site: Site) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(site.folder, filter="data")
    (bundle,) = site.folder.iterdir()
    home = site.folder / "installed"
    install, awbflow = ("sh", bundle / "install.sh"), home / "bin" / "awbflow"
    demo = bundle / "demo" / "documents", "--awbs", bundle / "demo" / "awbs.xlsx"

    with step("Another key, and a flipped byte in a wheel, are refused"):
        site.is_refused("not signed by that key", *install, ANOTHER_KEY, home)
        with one_byte_flipped(wheel := next(bundle.glob("wheels/awbflow-*.whl"))):
            site.is_refused(wheel.name, *install, key, home)
    with step("Verify and install"):
        site.run(*install, key, home)
        site.variables |= dict(line.split("=", 1) for line in shlex.split((home / "awbflow.env").read_text()))
    with step("A flipped byte in an installed model is fatal"):
        for pattern in (
            "spotter.onnx",
            "PP-OCRv6_rec_small.onnx",
            *["eng.traineddata"] * bool(shutil.which("tesseract")),
        ):
            with one_byte_flipped(next(home.rglob(pattern))):
                site.is_refused(f"{pattern} has been altered", awbflow, "run", *demo, "--out", "station")
    with step("The demo"):
        site.run(awbflow, "run", *demo, "--out", "station")
        results = map(json.loads, (site.folder / "station" / "results.jsonl").read_text().splitlines())
        require({one["file"]: one["status"] for one in results} == DEMO_ENDS, "the demo ended otherwise")
        require(any(site.folder.glob("station/PENDING_PRINT/*.pdf")), "the demo built no batch")
        explain = awbflow, "explain", "scan.pdf", "--json", "--out", site.folder / "station"
        pins = json.loads(subprocess.check_output(explain, env=site.variables))["pins"]
        require(pins["manifest_signed"], "a decision does not pin the signed manifest")
        print(f"Its decisions pin signed manifest {pins['manifest']}. Tesseract: {shutil.which('tesseract')}")
    with step("The release gates"):
        site.run(awbflow, "evaluate", bundle / "gates")


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    archive, key = Path(sys.argv[1]), sys.argv[2]
    require(not ways_out(), "there is a network here. Run this under unshare --net")
    print(f"No network: no address and no route, even on {', '.join(name for _, name in socket.if_nameindex())}.")
    require(archive.is_file(), f"there is no {archive}. Run make bundle")
    with tempfile.TemporaryDirectory(prefix="awbflow-bundle-") as folder:
        check(archive, key, Site(Path(folder)))
    print(f"\n{archive} installs and works with no network.")


if __name__ == "__main__":
    main()
