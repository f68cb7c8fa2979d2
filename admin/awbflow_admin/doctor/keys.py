"""Checks the master keys and the attestation key. Nothing here makes a site's key, or shows any."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from awbflow.infra.disk import is_open_to_others
from awbflow.infra.encryption.keyring import Keyring
from awbflow.infra.encryption.master_keys import key_at
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import STATE_FOLDER
from awbflow.infra.settings import Settings
from awbflow_admin.doctor.findings import Finding, Level, guarded, ok

_AREA = "keys"
_MASTER = (
    "Give the key that the store was encrypted with, as AWBFLOW_MASTER_KEY or, until awbflow encryption rotate has run,"
    " AWBFLOW_PREVIOUS_MASTER_KEY. KMS must allow kms:Encrypt and kms:Decrypt."
)


def damaged(keyring: Keyring) -> list[str]:
    """The sites' keys that are damaged. Raises Unavailable unless the master keys fit all the others, however old."""
    keyring.check()
    found = []
    for site, key_id in keyring.ids():
        try:
            keyring.named(site, key_id)
        except MissingObject:
            found.append(f"{site}/{key_id}")
    return found


def examine(keyring: Keyring, settings: Settings, home: Path | None) -> Iterator[Finding]:
    """Checks the keys, and who may read their files. `home` is the embedded folder."""
    yield from guarded(_AREA, _masters(keyring, is_embedded=home is not None), _MASTER)
    if settings.attestation_key:
        yield from guarded(_AREA, _attestation(settings.attestation_key), "Correct AWBFLOW_ATTESTATION_KEY.")
    for reference in settings.master_key, settings.previous_master_key, settings.attestation_key:
        if reference and reference.startswith("file:") and os.path.isfile(path := reference.removeprefix("file:")):  # noqa: PTH113 (it never raises)
            yield from _file(Path(path), home)
    if home and is_open_to_others(state := home / STATE_FOLDER):
        text = f"Other accounts may open {state}, which has the originals and the signing key."
        yield Finding(_AREA, Level.WARNING, text, "Run chmod 700 on it as its owner, or move it to a local disk.")


def _masters(keyring: Keyring, *, is_embedded: bool) -> Iterator[Finding]:
    if broken := damaged(keyring):
        mend = "What they encrypted does not open. Put them back under keys/ in the store, from a backup."
        yield Finding(_AREA, Level.FAILED, f"Damaged site keys: {', '.join(broken)}.", mend)
    elif keyring.is_on:
        yield ok(_AREA, "Encryption is on, and every site's key opens.")
    elif is_embedded:
        yield ok(_AREA, "Encryption is off, and nothing in the store needs a key.")
    else:
        text = "Encryption is off, so whoever can read the bucket can read every document."
        yield Finding(_AREA, Level.WARNING, text, "Set AWBFLOW_MASTER_KEY: see docs/security.md.")


def _attestation(reference: str) -> Iterator[Finding]:
    key_at(reference)
    yield ok(_AREA, "The attestation key can be read.")


def _file(path: Path, home: Path | None) -> Iterator[Finding]:
    # Kubernetes gives a Secret's files to root, so they must be open to all. A pod has no other user.
    has_other_users = os.name == "posix" and "KUBERNETES_SERVICE_HOST" not in os.environ
    if has_other_users and path.stat().st_mode & stat.S_IROTH:
        yield Finding(_AREA, Level.WARNING, f"Every user may read {path}.", "Run chmod 600 on it.")
    if home and path.resolve().is_relative_to(home.resolve()):
        text = f"{path} lies in {home}, so any copy of that folder has the key with the data."
        yield Finding(_AREA, Level.WARNING, text, "Move it out, and keep a copy apart from backups.")
