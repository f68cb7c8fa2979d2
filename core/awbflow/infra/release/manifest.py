"""What a manifest says, and how an installation can differ from it. No I/O."""

import hashlib
from collections.abc import Iterator, Mapping

import msgspec

from awbflow.domain.errors import Refused
from awbflow.infra import signing

Hashes = dict[str, str]
"""SHA-256 in hex, by a name such as awbflow/calibrator.json."""


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A release's hashes. It has no date and no maker, so the same source always gives the same one."""

    release: str
    artifacts: Hashes
    libraries: dict[str, list[str]] = {}
    """The versions that each may have. There are several where they depend on Python's."""

    @property
    def id(self) -> str:
        return hashlib.sha256(signing.canonical(msgspec.to_builtins(self))).hexdigest()[:16]


def opened(content: bytes, name: str) -> tuple[Manifest, str]:
    """Verifies a signed manifest. Returns it with the public key that signed it."""
    unsigned = f"{name} is not a signed manifest, as awbflow manifest make gives."
    changed = f"The manifest {name} has been changed since it was signed."
    whole = signing.verify(content, if_unsigned=unsigned, if_changed=changed)
    try:
        return msgspec.convert(whole.statement, Manifest), whole.public_key
    except msgspec.ValidationError:
        raise Refused(unsigned) from None


def differences(expected: Mapping[str, str], found: Mapping[str, str]) -> Iterator[str]:
    for name in sorted({*expected, *found}):
        if name not in found:
            yield f"{name} is missing"
        elif name not in expected:
            yield f"{name} has been added"
        elif found[name] != expected[name]:
            yield f"{name} has been altered"
