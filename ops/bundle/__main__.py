"""make bundle: everything that a site with no internet needs, in one signed tar file."""

import argparse
import os
import shutil
import sys
import tarfile
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from awbflow.domain.addresses import is_reference
from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra import signing
from awbflow.infra.encryption.master_keys import key_at, new_key
from devstack.errors import StackError
from ops.bundle import contents, sbom, sums

WORK = Path("build/bundle")


def build(archive: Path, given_key: str | None) -> None:
    if given_key and not is_reference(given_key):
        raise Refused("SIGNING_KEY must be file:PATH or env:VARIABLE, not the key itself.")
    signer = Ed25519PrivateKey.from_private_bytes(key_at(key := given_key or _throwaway_key()))
    archive.unlink(missing_ok=True)  # no earlier one is left to pass for this one
    shutil.rmtree(WORK, ignore_errors=True)
    (folder := WORK / archive.stem).mkdir(parents=True)

    contents.wheels(folder)
    environment = contents.installed(folder, WORK / "environment")
    contents.manifest(folder, environment, key)
    contents.models(folder)
    contents.chart(folder)
    contents.samples(folder)
    contents.manual(folder)
    sbom.write(folder, environment, WORK / "tools")
    sums.sign(folder, signer)

    archive.parent.mkdir(exist_ok=True)
    with tarfile.open(unfinished := archive.with_suffix(".part"), "w") as tar:  # wheels are compressed already
        tar.add(folder, folder.name, filter=_nobodys)
    archive.with_name("release-key.pub").write_text(f"{signing.public_key(signer)}\n")
    unfinished.replace(archive)
    print(f"{archive}: {archive.stat().st_size / 1e6:,.0f} MB, signed by {signing.public_key(signer)}")
    if given_key:
        print("Give sites that public key by another way than the bundle.")
    else:
        print("That is a THROWAWAY key, whose private half was never stored. For a release, give SIGNING_KEY=file:PATH")


def _throwaway_key() -> str:
    os.environ["THROWAWAY_SIGNING_KEY"] = new_key()
    return "env:THROWAWAY_SIGNING_KEY"


def _nobodys(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", mode=0o755 if member.isdir() else 0o644, deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ops.bundle", description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--key", help="file:PATH or env:VARIABLE")
    arguments = parser.parse_args()
    try:
        build(arguments.archive, arguments.key)
    except (Refused, Unavailable, StackError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
