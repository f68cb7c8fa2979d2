"""The checksums of a bundle's files, and their signature.

The forms are those of sha256sum and OpenSSL, so that a site can check a bundle without running anything from it.
"""

from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from awbflow.infra.release.artifacts import hashed


def sign(folder: Path, signer: Ed25519PrivateKey) -> None:
    files = sorted((path.relative_to(folder).as_posix(), path) for path in folder.rglob("*") if path.is_file())
    lines = "".join(f"{digest}  {name}\n" for name, digest in hashed(files).items()).encode()
    (folder / "SHA256SUMS").write_bytes(lines)
    (folder / "SHA256SUMS.sig").write_bytes(signer.sign(lines))
