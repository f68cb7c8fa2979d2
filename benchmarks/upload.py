"""The API's peak memory on a small and a large upload, by each way of sending. Exits non-zero unless it is flat."""

import argparse
import hashlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from random import Random

import httpx
import psutil  # type: ignore[import-untyped, unused-ignore]

from awbflow.domain.limits import MEGABYTE
from benchmarks import product
from benchmarks.targets import conclude

MOST_GROWTH = 1.1
SAMPLE_SECONDS = 0.005
Way = Callable[[httpx.Client, Path], str]


def raw(api: httpx.Client, path: Path) -> str:
    with path.open("rb") as file:
        return str(api.post("/v1/submissions", content=file).raise_for_status().json()["id"])


def form(api: httpx.Client, path: Path) -> str:
    with path.open("rb") as file:
        return str(api.post("/v1/submissions", files={"file": file}).raise_for_status().json()["id"])


def tus(api: httpx.Client, path: Path) -> str:
    """All in one PATCH, which asks the most of the server."""
    version = {"Tus-Resumable": "1.0.0"}
    begun = api.post("/v1/uploads", headers=version | {"Upload-Length": str(path.stat().st_size)}).raise_for_status()
    headers = version | {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
    with path.open("rb") as file:
        done = api.patch(begun.headers["location"], content=file, headers=headers).raise_for_status()
    return done.headers["submission-id"]


@contextmanager
def serving(out: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    key = subprocess.check_output([*product.AWBFLOW, "keys", "create", "--out", str(out)], text=True).strip()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*product.AWBFLOW, "serve", "--out", str(out), "--host", "127.0.0.1", "--port", str(port)]
    headers = {"Authorization": f"Bearer {key}"}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=600, trust_env=False) as api,
    ):
        try:
            if not (child.stdout and child.stdout.readline()):  # it speaks once it listens
                raise SystemExit("awbflow serve did not start")
            api.get("/healthz").raise_for_status()
            yield api, psutil.Process(child.pid)
        finally:
            child.terminate()


def measure(way: Way, megabytes: int, folder: Path) -> int:
    """A fresh server each time. Its sandbox children are left out: they take no part in receiving."""
    path, rng, digest = folder / "upload.bin", Random(1), hashlib.sha256()
    with path.open("wb") as file:
        for _ in range(megabytes):
            digest.update(block := rng.randbytes(MEGABYTE))
            file.write(block)
    with serving(folder / "out") as (api, server), ThreadPoolExecutor(1) as thread:
        start, sending, peak = time.perf_counter(), thread.submit(way, api, path), 0
        while not (peak and sending.done()):
            peak = max(peak, server.memory_info().rss)
            time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        if api.get(f"/v1/submissions/{sending.result()}").json()["sha256"] != digest.hexdigest():
            raise SystemExit("The server stored other bytes than were sent")
    print(f"{way.__name__}, {megabytes} MB: peak {peak / 1e6:.0f} MB, {seconds:.1f} s", flush=True)
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.upload", description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs=2, default=[2, 200], metavar=("SMALL", "LARGE"))
    args = parser.parse_args()
    if not 0 < args.megabytes[0] < args.megabytes[1]:
        parser.error("SMALL must be at least 1, and less than LARGE")
    Path("build").mkdir(exist_ok=True)
    targets = {}
    for way in (raw, form, tus):
        peaks = []
        for megabytes in args.megabytes:
            with tempfile.TemporaryDirectory(prefix="bench-upload-", dir="build") as folder:
                peaks.append(measure(way, megabytes, Path(folder)))
        growth = peaks[1] / peaks[0]
        figure = f"{way.__name__}: the large upload needs {growth:.2f} times the small one's (target {MOST_GROWTH})"
        targets[figure] = growth <= MOST_GROWTH
    conclude(targets)


if __name__ == "__main__":
    main()
