"""Time a 48-page batch with its grey TIFF, beside pdfunite, pdftoppm and tiffcp."""

import argparse
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import median

from PIL.TiffImagePlugin import TiffImageFile

from awbflow.domain.limits import Limits
from awbflow_batch.assemble import PARALLEL_SANDBOXES
from awbflow_batch.cover import draw_cover
from awbflow_batch.tiff import DPI
from awbflow_render.renderer import Renderer
from benchmarks.awbs import numbers
from benchmarks.batch_job import MANIFEST, Shipments, sections_of
from benchmarks.devices.catalogue import DEVICES
from benchmarks.documents import Draft
from benchmarks.memory import peak_of
from benchmarks.paper.fonts import require_fonts
from benchmarks.targets import conclude

PAGES = 48
MOST_BYTES = 300 * 10**6
IN_A_ROW = 5
COLD, WARM = "awbflow, from cold", f"awbflow, each of {IN_A_ROW} in a row"
PEERS = {"the three tools": 1, f"the same with {PARALLEL_SANDBOXES} pdftoppm": PARALLEL_SANDBOXES}
# Each shipment's documents. With the 10 covers: 14 pages born digital, 10 grey, 2 colour and 12 bilevel.
MIX = (
    {"born-digital": 3},
    {"flatbed-grey": 4},
    {"copier": 3, "born-digital": 1},
    {"born-digital": 2, "fax-fine": 2},
    {"flatbed-grey": 3, "thermal": 1},
    {"born-digital": 5},
    {"flatbed-colour": 2, "photocopy": 2},
    {"copier": 4},
    {"born-digital": 3},
    {"flatbed-grey": 3},
)


def draw(folder: Path) -> list[Path]:
    """The batch's PDFs in order. The peer is given its covers ready drawn, and its images as PDFs."""
    devices, shipments = {device.name: device for device in DEVICES}, Shipments()
    with closing(Renderer(Limits())) as renderer:
        for seq, (awb, documents) in enumerate(zip(numbers(1).listed, MIX, strict=False)):
            for device, pages in documents.items():
                draft = Draft(Random(f"batch {seq} {device}"), devices[device], [])
                for _ in range(pages):
                    draft.label(awb) if device == "thermal" else draft.page(awb)
                original = draft.device.write([form.sheet for form in draft.forms], draft.rng, 0)
                with (folder / (name := f"{awb}-{device}.pdf")).open("wb") as clean:
                    renderer.render(io.BytesIO(original), clean)
                shipments.setdefault(awb, {})[name] = pages
    (folder / MANIFEST).write_text(json.dumps(shipments))
    files = []
    for section in sections_of(folder, shipments):
        (cover := folder / f"{section.cover.awb}.pdf").write_bytes(draw_cover(section.cover))
        files += [cover, *(folder / name for name in shipments[section.cover.awb])]
    return files


def peer(files: list[Path], out: Path, processes: int) -> list[str]:
    """Its pages stay uncompressed until tiffcp, which would otherwise decode and encode each again."""
    share = PAGES // processes
    raster = f"pdftoppm -r {DPI} -gray -tiff -tiffcompression none"
    drawing = [f"{raster} -f {last - share + 1} -l {last} batch.pdf page &" for last in range(share, PAGES + 1, share)]
    steps = [
        shlex.join(["cd", str(out)]),
        shlex.join(["pdfunite", *map(str, files), "batch.pdf"]),
        f"{' '.join(drawing)} wait",
        "tiffcp -c lzw -r 64 page-*.tif batch.tiff",
    ]
    return ["sh", "-ec", "\n".join(steps)]


def timed(command: list[str], out: Path) -> tuple[float, float]:
    """Seconds on the clock, and on processors over the whole process tree."""
    for file in out.iterdir():
        file.unlink()
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True)
    wall, after = time.perf_counter() - start, os.times()
    with TiffImageFile(out / "batch.tiff") as tiff:
        if (tiff.n_frames, tiff.mode, tiff.info["compression"]) != (PAGES, "L", "tiff_lzw"):
            raise SystemExit(f"{command[0]} did not write {PAGES} grey LZW pages.")
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.batch", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the sides take turns, and the median counts")
    rounds = max(parser.parse_args().rounds, 1)
    if missing := [name for name in ("pdfunite", "pdftoppm", "tiffcp") if not shutil.which(name)]:
        raise SystemExit(f"{missing[0]} is missing: install poppler-utils and libtiff-tools.")
    require_fonts()
    with tempfile.TemporaryDirectory(prefix="bench-batch-") as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        out.mkdir()
        files = draw(folder)
        ours = [sys.executable, "-m", "benchmarks.batch_job", str(folder), str(out)]
        commands = {COLD: [*ours, "1"], WARM: [*ours, str(IN_A_ROW)]}
        commands |= {name: peer(files, out, processes) for name, processes in PEERS.items()}
        turns = [{name: timed(command, out) for name, command in commands.items()} for _ in range(rounds)]
        wall, cpu = ({name: median(turn[name][at] for turn in turns) for name in commands} for at in (0, 1))
        wall[WARM], cpu[WARM], peaks = wall[WARM] / IN_A_ROW, cpu[WARM] / IN_A_ROW, {}
        for name, command in commands.items():
            peaks[name] = peak_of(command)  # apart, since watching takes time
            size = (out / "batch.tiff").stat().st_size
            times = f"{wall[name]:5.2f} s {cpu[name]:5.2f} CPU s"
            print(f"{name:30}{times}   peak {peaks[name] / 1e6:3.0f} MB   TIFF {size / 1e6:.1f} MB")
    peak = max(peaks[COLD], peaks[WARM])
    targets = {f"peak {peak / 1e6:.0f} MB (target: under {MOST_BYTES / 1e6:.0f})": peak < MOST_BYTES}
    for name in COLD, WARM:
        by_clock, by_cpu = (min(map(seconds.__getitem__, PEERS)) / seconds[name] for seconds in (wall, cpu))
        figure = f"{name}: {by_clock:.2f} times as fast as the tools at their best, {by_cpu:.2f} by CPU time"
        targets[figure] = min(by_clock, by_cpu) > 1
    conclude(targets)


if __name__ == "__main__":
    main()
