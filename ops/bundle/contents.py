"""Each function puts one part into the bundle's folder."""

import shutil
import sys
import sysconfig
from pathlib import Path

from awbflow.infra.release import artifacts
from devstack import demo
from devstack.errors import StackError
from devstack.install import put_tesseract_on_path
from devstack.kubernetes import helm
from ops.bundle.programs import UV, environment, run

GATES_SEED = 811  # no model or calibrator has been fitted on it
GATES_DOCUMENTS = 320  # it takes 299 with none wrong to prove the gate of 1%


def wheels(folder: Path) -> None:
    """For this machine's Python and platform, at the versions that are tested."""
    print("Gathering the wheels", flush=True)
    run(UV, "build", "--quiet", "--wheel", "--no-create-gitignore", "--out-dir", folder / "wheels")
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    run(*pip, "wheel", "--no-deps", "--requirement", "requirements/runtime.txt", "--wheel-dir", folder / "wheels")
    pins = sorted("==".join(wheel.name.split("-")[:2]) for wheel in (folder / "wheels").glob("*.whl"))
    (folder / "requirements.txt").write_text("\n".join(pins) + "\n")
    (folder / "PLATFORM").write_text(f"{sys.implementation.cache_tag} {sysconfig.get_platform()}\n")


def installed(folder: Path, place: Path) -> Path:
    """The manifest and the bill of materials describe these wheels as installed, not the checkout."""
    offline = "--no-index", "--no-cache", "--find-links", folder / "wheels"
    return environment(place, *offline, "--requirement", folder / "requirements.txt")


def manifest(folder: Path, programs: Path, key: str) -> None:
    run(programs / "awbflow", "manifest", "verify")  # the wheel's copies of RapidOCR's models too
    pins = "--requirements", "requirements/runtime.txt"  # as for the images, so that both pin one id
    (folder / "manifest.json").write_text(run(programs / "awbflow", "manifest", "make", "--key", key, *pins))


def models(folder: Path) -> None:
    """Tesseract's data. The other models are inside the wheels."""
    put_tesseract_on_path()
    name, data = artifacts.TESSERACT_DATA, artifacts.tesseract_data()
    if not data or artifacts.hashed([(name, data)]).get(name) != artifacts.models()[name]:
        raise StackError(f"{data} is not the release's. Point TESSDATA_PREFIX at the eng data of tessdata_fast 4.1.0.")
    (copy := folder / "models" / name).parent.mkdir(parents=True)
    shutil.copyfile(data, copy)


def chart(folder: Path) -> None:
    run(helm(), "package", "helm/awbflow", "--destination", folder / "chart")


def samples(folder: Path) -> None:
    print("Drawing the demo and the documents for the release gates", flush=True)
    demo.draw(folder / "demo")
    drawing = f"--seed={GATES_SEED}", f"--documents={GATES_DOCUMENTS}"
    run(sys.executable, "-m", "benchmarks.corpus", folder / "gates", *drawing)


def manual(folder: Path) -> None:
    shutil.copytree("docs", folder / "docs")
    shutil.copyfile("README.md", folder / "README.md")
    shutil.copyfile(Path(__file__).with_name("install.sh"), folder / "install.sh")
