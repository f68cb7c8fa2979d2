"""`awbflow manifest`: show, verify and sign a release's manifest."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from awbflow.domain.addresses import is_reference
from awbflow.domain.errors import Refused
from awbflow.infra import signing
from awbflow.infra.disk import disk_refusals
from awbflow.infra.encryption.master_keys import key_at
from awbflow.infra.release import artifacts, build, installed
from awbflow.infra.release.installed import Installed
from awbflow.infra.settings import Settings, load
from awbflow_admin import process
from awbflow_admin.wiring import Service
from awbflow_cli.options import file_option
from awbflow_cli.output.tables import print_table

app = typer.Typer(name="manifest", help="Show, verify and sign the list of what a release is made of.")

SigningKey = Annotated[
    str,
    typer.Option(
        "--key",
        metavar="REF",
        help="Where the private key, 32 random bytes in base64, is kept: file:PATH or env:VARIABLE.",
    ),
]
_TRUST = {
    "signed": "It is signed by {signer}, which is in AWBFLOW_RELEASE_KEY.",
    "unvouched": "It is signed by {signer}, but AWBFLOW_RELEASE_KEY is not set, so that shows nothing of its maker.",
    "unsigned": "It is unsigned: the hashes are the installer's. They show damage, but not who made the release.",
    "checkout": "It is unsigned, and of a checkout: the models are checked, and the code is taken as it is.",
}


@app.command()
def show(as_json: Annotated[bool, typer.Option("--json", help="Print it whole, with every hash.")] = False) -> None:
    """Say which manifest this installation answers to, and what it names."""
    ours = installed.find(load(Settings))
    said = ours.manifest
    if as_json:
        about = {"id": said.id, "trust": ours.trust, "signer": ours.signer}
        print(msgspec.json.encode(about | msgspec.to_builtins(said)).decode())
        return
    _print_header(ours)
    models = {*artifacts.OWN_MODELS, *artifacts.PPOCR_MODELS, artifacts.TESSERACT_DATA}
    counts = Counter(name.partition("/")[0] for name in said.artifacts if name not in models)
    rows = [(name, f"sha256 {digest[:16]}") for name, digest in said.artifacts.items() if name in models]
    rows += [(f"{package}/", f"{count:,} files") for package, count in counts.items()]
    rows += [(name, f"version {' or '.join(versions)}") for name, versions in said.libraries.items()]
    print()
    print_table(("ARTIFACT", "NAMED BY"), rows)


@app.command()
def verify(
    service: Annotated[
        Service | None, typer.Option(metavar="NAME", help="Only what this service uses, as in its image.")
    ] = None,
) -> None:
    """Make the check that is made at every start, and list each fault. Exits with 1 if there is any."""
    ours = installed.find(load(Settings))
    _print_header(ours)
    faults = list(ours.faults(process.needs_of(service)))
    print("\n".join(f"{fault}." for fault in faults) or "Nothing that it checks is missing, altered or added.")
    raise typer.Exit(bool(faults))


@app.command()
def make(
    key: SigningKey,
    requirements: Annotated[Path | None, file_option(help="Take the libraries' versions from these pins.")] = None,
) -> None:
    """Print a signed manifest of the code that is installed here."""
    signer = _signer(key)
    with disk_refusals(f"Cannot read {requirements}"):
        pins = requirements.read_text(encoding="utf-8-sig", errors="replace") if requirements else None
    print(signing.signed(build.manifest(pins), signer), end="")


@app.command("public-key")
def public_key(key: SigningKey) -> None:
    """Print a private key's public half, which is what deployments put in AWBFLOW_RELEASE_KEY."""
    print(signing.public_key(_signer(key)))


def _print_header(ours: Installed) -> None:
    print(f"Manifest {ours.manifest.id}, of release {ours.manifest.release}.")
    print(_TRUST[ours.trust].format(signer=ours.signer))


def _signer(reference: str) -> Ed25519PrivateKey:
    if not is_reference(reference):
        raise Refused("--key must be file:PATH or env:VARIABLE, not the key itself.")
    return Ed25519PrivateKey.from_private_bytes(key_at(reference))
