"""Stand-ins for the images: the wheel and one service's dependencies, alone in a clean environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from awbflow_render.office import installation
from devstack.install import from_conda_forge
from devstack.stack import Service

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def compose(master_key):
    """compose.yaml, as Compose itself checks and understands it."""
    program = from_conda_forge("compose", ("docker-compose",)) / "bin" / "docker-compose"
    variables = os.environ | {"TRIAL_MASTER_KEY": master_key}
    said = run(program, "--file", ROOT / "compose.yaml", "config", "--format=json", env=variables)
    return json.loads(said)["services"]


def build(root, services):
    """From only what .dockerignore lets in. Gives each service's folder of programs."""
    context = root / "context"
    context.mkdir()
    for name in (line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    run(UV, "build", "--wheel", "--out-dir", root / "wheel", context)
    (wheel,) = (root / "wheel").glob("*.whl")
    for name in services:
        run(UV, "venv", "--python", sys.executable, root / name)
        pinned = context / "requirements" / "services" / f"{name}.txt"
        run(UV, "pip", "install", "--python", root / name, "--no-deps", "--requirement", pinned)
        run(UV, "pip", "check", "--python", root / name)
        run(UV, "pip", "install", "--python", root / name, "--no-deps", wheel)
    (root / "ocr" / "bin" / "tesseract").symlink_to(shutil.which("tesseract"))
    (root / "render" / "bin" / "soffice").symlink_to(installation.find().program)
    return {name: root / name / "bin" for name in services}


def inside(programs, settings):
    """Nothing else is on its PATH, and its home does not exist."""
    return settings | {"PATH": str(programs), "HOME": str(programs.parent / "home")}


class Container(Service):
    def __init__(self, name, root, programs, arguments, settings):
        super().__init__(name, root, inside(programs, settings))
        self.folder = root / name
        self._command = [programs / "awbflow", *arguments, "--port", str(self.port)]

    def prepare(self):
        return self._command
