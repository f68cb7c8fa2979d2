"""Ollama on the CPU, with a model that is small enough for tests. It keeps to a schema, but its answers are poor."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import httpx

from devstack.install import from_conda_forge, once, run_installer
from devstack.ports import HOST, free_port
from devstack.server import Command, Server, http_ok

PACKAGES = ("ollama=0.24.0=cpu*", "huggingface_hub")
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2"
# By name, since the repository holds the weights in several other formats too.
_FILES = ("config.json", "model.safetensors", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json")
# The library, since its `hf` command also looks for updates.
_DOWNLOAD = """
import sys, huggingface_hub
huggingface_hub.snapshot_download(sys.argv[1], local_dir=sys.argv[2], allow_patterns=sys.argv[3:])
"""
# One thread, since other tests are running beside it.
_MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


class Ollama(Server):
    def __init__(self, root: Path, models: Path) -> None:
        super().__init__("ollama", root)
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.model = MODEL
        self.program = _programs() / "ollama"
        # Only the desktop apps look for updates, so there is no setting for that.
        self.variables |= {"OLLAMA_HOST": self.url, "OLLAMA_MODELS": str(models), "OLLAMA_NO_CLOUD": "1"}

    @classmethod
    @contextmanager
    def running(cls) -> Iterator[Self]:
        installed = install()
        with tempfile.TemporaryDirectory(prefix="awbflow-ollama-") as root:
            # A folder of its own, so that adding or deleting a model leaves the cache alone.
            models = Path(root, "models")
            shutil.copytree(installed / "manifests", models / "manifests")
            (models / "blobs").mkdir()
            for blob in (installed / "blobs").iterdir():
                (models / "blobs" / blob.name).symlink_to(blob)
            with cls(Path(root), models)._started() as server:
                yield server

    def add_model(self, name: str) -> None:
        """Serve the same model under another name too."""
        names = {"source": self.model, "destination": name}
        httpx.post(f"{self.url}/api/copy", json=names, timeout=60, trust_env=False).raise_for_status()

    def prepare(self) -> Command:
        return [self.program, "serve"]

    def answers(self) -> bool:
        return http_ok(self.port, "/api/tags")

    @contextmanager
    def _started(self) -> Iterator[Self]:
        try:
            self.start()
            yield self
        finally:
            self.kill()


def install() -> Path:
    """The folder of models."""
    return once("ollama-model", " ".join([*PACKAGES, SOURCE, *_FILES, MODEL, _MODELFILE]), _import_model)


def _programs() -> Path:
    return from_conda_forge("ollama", PACKAGES) / "bin"


def _import_model(folder: Path) -> None:
    # Inside the folder, so that the next try clears away what an interrupted one leaves.
    work = folder / "work"
    download = [str(_programs() / "python"), "-I", "-c", _DOWNLOAD, SOURCE, str(work / "source"), *_FILES]
    run_installer(folder, download, {"HF_HOME": str(work / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"})
    modelfile = work / "source/Modelfile"
    modelfile.write_text(_MODELFILE, encoding="utf-8")
    with Ollama(work, folder)._started() as server:
        server.run([server.program, "create", MODEL, "--file", modelfile])
    # Ollama keeps its copy of the source beside what it made of it, which would double the size.
    for file in _FILES:
        with (work / "source" / file).open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        (folder / "blobs" / f"sha256-{digest}").unlink(missing_ok=True)
    shutil.rmtree(work)
