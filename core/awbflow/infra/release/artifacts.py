"""Finds and hashes the artifacts that this process would use."""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
from base64 import urlsafe_b64decode
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from awbflow.domain.errors import Refused
from awbflow.infra.release.manifest import Hashes

PACKAGES = (
    "awbflow", "awbflow_admin", "awbflow_batch", "awbflow_cli", "awbflow_console", "awbflow_dedup", "awbflow_ingress",
    "awbflow_match", "awbflow_monitor", "awbflow_ocr", "awbflow_outbox", "awbflow_render", "awbflow_schemas",
    "awbflow_tagging",
)  # fmt: skip
OWN_MODELS = (
    "awbflow/calibrator.json",
    *(f"awbflow/documents/readers/weights/{name}.onnx" for name in ("finder", "spotter")),
)
PPOCR_MODELS = ("rapidocr/models/PP-OCRv6_det_small.onnx", "rapidocr/models/PP-OCRv6_rec_small.onnx")
TESSERACT_DATA = "tessdata/eng.traineddata"
LIBRARIES = (
    "imagehash", "numpy", "onnxruntime", "opencv-python-headless", "pillow", "pymupdf-lite", "pytesseract",
    "python-calamine", "rapidfuzz", "zxing-cpp",
)  # fmt: skip
"""Those that read pages and lists, or compare what was read."""
MODELS_FILE = Path(__file__).with_name("models.json")


def models() -> Hashes:
    """The hashes that the source gives for every model, ours and others'. `make models` writes them."""
    try:
        return dict(json.loads(MODELS_FILE.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise Refused(f"{MODELS_FILE} is missing or damaged. Install awbflow again.") from None


def own() -> Hashes:
    """The hashes of every file in our packages: code, templates, schemas, the calibrator and our networks."""
    folders = ((name, spec.submodule_search_locations) for name in PACKAGES if (spec := find_spec(name)))
    return hashed(file for name, places in folders for place in places or () for file in _walk(name, place))


def ppocr() -> Hashes:
    try:
        wheel = metadata.distribution("rapidocr")
    except metadata.PackageNotFoundError:
        return {}
    return hashed((name, str(wheel.locate_file(name))) for name in PPOCR_MODELS)


def tesseract_data() -> Path | None:
    """The file that the program itself would read. None without the program."""
    if not (program := shutil.which("tesseract")):
        return None
    said = subprocess.run([program, "--list-langs"], capture_output=True).stdout
    if not (folder := re.search(rb'languages in "(.*)"', said)):
        raise Refused(f"{program} does not say where its data is, so that cannot be checked. Tesseract 5 does.")
    return Path(os.fsdecode(folder[1])) / Path(TESSERACT_DATA).name


def libraries() -> dict[str, str]:
    """The versions of those libraries that are installed: an image has only its own service's."""
    return {name: one.version for name in LIBRARIES if (one := next(iter(metadata.distributions(name=name)), None))}


def recorded() -> Hashes | None:
    """What the installer says that it put in our packages. None if they run from a checkout."""
    wheel = metadata.distribution("awbflow")
    if Path(str(wheel.locate_file("awbflow"))).resolve() != Path(__file__).resolve().parents[2]:
        return None
    if (record := wheel.read_text("RECORD")) is None:  # system package managers remove it
        return None
    try:
        return {
            name: urlsafe_b64decode(f"{digest.removeprefix('sha256=')}=").hex()
            for name, digest, _ in csv.reader(record.splitlines())
            if name.partition("/")[0] in PACKAGES and all(map(_counts, name.split("/")))
        }
    except (ValueError, csv.Error):
        raise Refused("The installer's record of awbflow's files is damaged. Install awbflow again.") from None


def hashed(files: Iterable[tuple[str, str | Path]]) -> Hashes:
    """Hashes the files, and leaves out those that are missing."""
    found = {}
    for name, path in files:
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                digest = hashlib.sha256()
                while block := file.read(1 << 16):  # file_digest would clear 256 KB for each small file
                    digest.update(block)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise Refused(f"Cannot read {path} to check it: {error.strerror}.") from None
        found[name] = digest.hexdigest()
    return found


def _walk(name: str, folder: str) -> Iterator[tuple[str, str]]:
    with os.scandir(folder) as entries:
        wanted = [entry for entry in entries if _counts(entry.name)]
    for entry in wanted:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(f"{name}/{entry.name}", entry.path)
        elif entry.is_file() or entry.is_dir():  # a link to a folder then fails to open, and so is not passed over
            yield f"{name}/{entry.name}", entry.path


def _counts(name: str) -> bool:
    """Whether to hash it. Python writes bytecode itself, and cannot import a hidden file such as .DS_Store."""
    return name != "__pycache__" and not name.startswith(".")
