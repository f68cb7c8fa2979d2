"""Installs the servers' programs into a cache that all checkouts share."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from devstack.errors import StackError, with_log

POM = Path(__file__).with_name("pom.xml")
SERVER_PACKAGES = ("minio-server", "postgresql=18", "openssl")
GREENMAIL = "com.icegreen:greenmail-standalone:2.1.13"
JAVA_PACKAGES = ("openjdk>=17", "maven")
OLDEST_JAVA = 17
REFUSE = "DEVSTACK_REFUSE"
"""While this variable is set, nothing is installed or handed out. It holds the reason."""


@dataclass(frozen=True, slots=True)
class Programs:
    bin: Path
    """Holds minio, openssl and PostgreSQL's programs."""
    java: Path
    kafka_jars: Path
    greenmail_jar: Path


def install() -> Programs:
    """Install what is missing. Safe to repeat, to interrupt and to run twice at once."""
    servers = from_conda_forge("servers", SERVER_PACKAGES)
    java, maven = _java_and_maven()
    kafka = once("kafka", POM.read_text(encoding="utf-8"), lambda folder: _fetch_kafka(folder, java, maven))
    greenmail = once("greenmail", GREENMAIL, lambda folder: _fetch_greenmail(folder, java, maven))
    put_tesseract_on_path()
    return Programs(servers / "bin", java, kafka / "libs", greenmail / "greenmail-standalone.jar")


def put_tesseract_on_path() -> None:
    """For this process and those that it starts."""
    if not shutil.which("tesseract"):
        os.environ["PATH"] += os.pathsep + str(from_conda_forge("tesseract", ("tesseract",)) / "bin")


def _cache() -> Path:
    if chosen := os.environ.get("DEVSTACK_CACHE"):
        return Path(chosen).resolve()
    if os.geteuid() == 0:
        # PostgreSQL refuses root, and the user that it runs as instead cannot enter root's home.
        return Path("/var/cache/awbflow-devstack")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "awbflow-devstack"


def once(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` makes, reused for as long as the recipe stays the same."""
    if why := os.environ.get(REFUSE):
        raise StackError(f"Asked for {name}. {why}")
    cache = _cache()
    folder = cache / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"
    # A conda environment holds its own path, so it cannot be built aside and renamed. A marker says it is whole.
    complete = folder / ".complete"
    if complete.exists():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    cache.chmod(cache.stat().st_mode | 0o011)
    with FileLock(folder.with_suffix(".lock")):
        if not complete.exists():
            print(f"Installing {name} in {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            complete.touch()
    return folder


def from_conda_forge(name: str, packages: tuple[str, ...]) -> Path:
    def fill(folder: Path) -> None:
        conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        if conda is None:
            raise StackError(f"Put micromamba, mamba or conda on PATH: it is needed to install {', '.join(packages)}.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run_installer(folder, [conda, "create", "--yes", "--prefix", str(folder), *channel, *packages], {})

    return once(name, " ".join(packages), fill)


def _java_and_maven() -> tuple[Path, Path]:
    java, maven = shutil.which("java"), shutil.which("mvn")
    if (
        java
        and maven
        and int(_java_property(Path(java), "java.specification.version").split(".")[0] or 0) >= OLDEST_JAVA
    ):
        return Path(java), Path(maven)
    programs = from_conda_forge("java", JAVA_PACKAGES) / "bin"
    return programs / "java", programs / "mvn"


def _java_property(java: Path, name: str) -> str:
    """Empty if this `java` does not run."""
    answer = subprocess.run([java, "-XshowSettings:properties", "-version"], capture_output=True, text=True)
    found = re.search(rf"^\s*{re.escape(name)} = (.*)$", answer.stderr, re.MULTILINE)
    return found[1] if found else ""


def _fetch_kafka(folder: Path, java: Path, maven: Path) -> None:
    goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder / 'libs'}", "-DincludeScope=runtime"]
    _run_maven(folder, java, maven, goal)


def _fetch_greenmail(folder: Path, java: Path, maven: Path) -> None:
    """One jar that holds all it needs, kept off Kafka's class path."""
    goal = ["dependency:copy", f"-Dartifact={GREENMAIL}", f"-DoutputDirectory={folder}", "-Dmdep.stripVersion"]
    _run_maven(folder, java, maven, goal)


def _run_maven(folder: Path, java: Path, maven: Path, goal: list[str]) -> None:
    folder.mkdir()
    pom = shutil.copy(POM, folder)
    home = {"JAVA_HOME": _java_property(java, "java.home")}
    # Without --update-snapshots, Maven would remember a failed download and not try it again for a day.
    options = ["--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots"]
    run_installer(folder, [str(maven), *options, "--file", str(pom), *goal], home)


def run_installer(folder: Path, command: list[str], variables: dict[str, str]) -> None:
    log = folder.with_suffix(".log")
    with log.open("wb") as output:
        finished = subprocess.run(
            command, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output, umask=0o022
        )
    if finished.returncode != 0:
        raise with_log(f"{Path(command[0]).name} could not install {folder.name}", log)
