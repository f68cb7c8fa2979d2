"""What encryption adds to the CPU of `make bench`'s pipeline. Exits non-zero unless that is under 5%.

Two stacks take the same files at the same time, since a machine's pace can change by more than that between runs.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

from awbflow.infra.objects.keys import SITES
from awbflow.infra.telemetry import logs
from benchmarks.cluster.paperwork import paperwork
from benchmarks.cluster.stack import Stack, started
from benchmarks.paper.fonts import require_fonts
from benchmarks.targets import conclude
from devstack.servers import Servers

MOST_ADDED = 0.05
PACKETS, TEXT_FILES = 16, 300


def seconds_a_file(stacks: list[Stack], files: list[bytes]) -> list[float]:
    with ThreadPoolExecutor() as threads:
        return [sum(usage.cpu.values()) for usage in threads.map(lambda stack: stack.cost(files), stacks)]


def is_encrypted(stack: Stack) -> bool:
    return stack.ports.objects.copy(next(stack.ports.objects.under(SITES)).key, BytesIO())


def main() -> None:
    require_fonts()
    logs.configure("warning", as_json=False)
    draw, targets = paperwork(), {}
    with (
        tempfile.TemporaryDirectory(prefix="bench-encryption-") as folder,
        Servers.start() as servers,
        started(servers, Path(folder) / "off", is_encrypted=False) as off,
        started(servers, Path(folder) / "on") as on,
    ):
        seconds_a_file([off, on], [*draw.text_files(20), *draw.packets(2)])  # starts every sandbox
        if is_encrypted(off) or not is_encrypted(on):
            raise SystemExit("The two stacks do not differ as they should.")
        for name, files in ("a packet", draw.packets(PACKETS)), ("a one-page file", draw.text_files(TEXT_FILES)):
            clear, encrypted = seconds_a_file([off, on], files)
            figure = f"{name} costs {clear * 1000:.0f} CPU ms in the clear, and {encrypted / clear - 1:+.1%} encrypted"
            targets[f"{figure} (target: under {MOST_ADDED:.0%})"] = encrypted / clear < 1 + MOST_ADDED
    conclude(targets)


if __name__ == "__main__":
    main()
