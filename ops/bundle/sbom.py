"""The bill of materials, in CycloneDX: cyclonedx-py's account of the wheels, and ours of the models."""

import json
import re
from pathlib import Path
from typing import Any

from awbflow.infra.release import artifacts
from devstack.errors import StackError
from ops.bundle.programs import environment, run

Component = dict[str, Any]

# Their metadata says it only in free words.
_UNDECLARED = {
    "flatbuffers": {"id": "Apache-2.0"},
    "imagehash": {"id": "BSD-2-Clause"},
    "imapclient": {"id": "BSD-3-Clause"},
    "pymupdf-lite": {"name": "AGPL-3.0, or a commercial licence from Artifex"},
}
_VALIDATE = """
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
sys.exit(JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(sys.argv[1]).read()))
"""


def write(folder: Path, programs: Path, place: Path) -> None:
    print("Writing the bill of materials", flush=True)
    tools = environment(place, "--requirement", "requirements/bundle.txt")
    options = "--pyproject=pyproject.toml", "--spec-version=1.6", "--gather-license-texts", "--output-reproducible"
    bill = json.loads(run(tools / "cyclonedx-py", "environment", *options, programs / "python"))
    wheels = artifacts.hashed((_plain(path.name.split("-")[0]), path) for path in (folder / "wheels").iterdir())
    complete(bill, wheels)
    (path := folder / "sbom.cdx.json").write_text(json.dumps(bill, indent=1) + "\n")
    run(tools / "python", "-c", _VALIDATE, path)


def complete(bill: dict[str, Any], wheels: dict[str, str]) -> None:
    """Adds the wheels' hashes and the models. Refuses a wheel that is left out, or another's with no licence."""
    root = bill["metadata"]["component"]
    packages = {_plain(one["name"]): one for one in (root, *bill["components"])}
    if odd := sorted(packages.keys() ^ wheels.keys()):
        raise StackError(f"The bill of materials and the wheels differ in {', '.join(odd)}.")
    for name, package in packages.items():
        package["hashes"] = _hashes(wheels[name])
        if name in _UNDECLARED and not _named_licences(package):
            package["licenses"] = [{"license": _UNDECLARED[name]}, *package.get("licenses", ())]
    if unknown := [name for name, one in packages.items() if one is not root and not _named_licences(one)]:
        raise StackError(f"No licence is declared for {', '.join(unknown)}. Read it, and add it in {__file__}.")
    bill["components"] += [_model(name, digest) for name, digest in artifacts.models().items()]


def _model(name: str, digest: str) -> Component:
    kind = "data" if name.endswith(".json") else "machine-learning-model"
    licences = {} if name in artifacts.OWN_MODELS else {"licenses": [{"license": {"id": "Apache-2.0"}}]}
    return {"type": kind, "bom-ref": name, "name": name, "hashes": _hashes(digest), **licences}


def _named_licences(component: Component) -> list[Component]:
    """Not the attached texts, which a person would have to read."""
    return [one for one in component.get("licenses", ()) if "text" not in one.get("license", {})]


def _hashes(digest: str) -> list[dict[str, str]]:
    return [{"alg": "SHA-256", "content": digest}]


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
