"""The sites' keys. They lie wrapped beside the objects, so the store and the master key are all that opening needs.

Each has an id of its own and none is overwritten by another, so workers that make one at once need no lock.
"""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from io import BytesIO
from threading import RLock

import msgspec
from cryptography.cobblestone import Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id, now
from awbflow.infra.encryption.master_keys import MasterKey
from awbflow.infra.objects.keys import SITE_KEYS
from awbflow.infra.objects.port import DamagedObject, MissingObject, Objects

LOOK_SECONDS = 60
_PLACE = re.compile(rf"{SITE_KEYS}([^/]+)/([0-9a-f-]{{36}})\.json")


@dataclass(frozen=True)
class SiteKey:
    id: str
    secret: bytes = field(repr=False)


@dataclass(frozen=True)
class Wrapped:
    made_at: datetime
    master: str
    secret: bytes


class Keyring:
    """Makes, caches and unwraps the sites' keys. The first master key wraps, and any of them unwraps."""

    def __init__(self, store: Objects, masters: Sequence[MasterKey]) -> None:
        self._store = store
        self._masters = masters
        self._secrets: dict[str, bytes] = {}
        self._current: dict[str, tuple[float, SiteKey | None]] = {}
        self._making = RLock()

    @property
    def is_on(self) -> bool:
        return bool(self._masters)

    def current(self, site: str) -> SiteKey | None:
        """The key for new objects. None while encryption is off, but a site that has had one never goes back."""
        good_until, key = self._current.get(site, (0, None))
        if time.monotonic() >= good_until:
            with self._making:
                key = self._newest(site) or (self.add(site) if self.is_on else None)
            self._current[site] = time.monotonic() + LOOK_SECONDS, key
        return key

    def named(self, site: str, key_id: str) -> SiteKey:
        """The key with this id. Raises MissingObject for one that is gone, damaged or another site's."""
        if (place := _place(site, key_id)) not in self._secrets:
            self._secrets[place] = self._unwrap(place, self.wrapped(site, key_id))
        return SiteKey(key_id, self._secrets[place])

    def add(self, site: str) -> SiteKey:
        key = SiteKey(new_id(), Cobblestone256Encryptor.generate_key())
        place = _place(site, key.id)
        self._keep(place, Wrapped(now(), *self._masters[0].wrap(key.secret, place)))
        self._current.pop(site, None)
        return key

    def rewrap(self, site: str, key_id: str) -> None:
        place, before = _place(site, key_id), self.wrapped(site, key_id)
        master, secret = self._masters[0].wrap(self._unwrap(place, before), place)
        self._keep(place, replace(before, master=master, secret=secret))

    def destroy(self, site: str) -> None:
        self._store.purge(f"{SITE_KEYS}{site}/")
        self._secrets.clear()

    def ids(self, site: str | None = None) -> list[tuple[str, str]]:
        """The site and id of each key, oldest first."""
        places = (_PLACE.fullmatch(one.key) for one in self._store.under(f"{SITE_KEYS}{site}/" if site else SITE_KEYS))
        return sorted((place[1], place[2]) for place in places if place)

    def wrapped(self, site: str, key_id: str) -> Wrapped:
        try:
            return msgspec.json.decode(self._store.read(place := _place(site, key_id)), type=Wrapped)
        except msgspec.DecodeError:
            raise DamagedObject(place) from None

    def check(self) -> None:
        """Raises unless the master keys fit the store."""
        if self.is_on:
            self._masters[0].wrap(b"check", "check")
        for site in {site for site, _ in self.ids()}:
            self._newest(site)

    def _newest(self, site: str) -> SiteKey | None:
        for _, key_id in reversed(self.ids(site)):
            with suppress(MissingObject):  # one damaged key must not stop the intake
                return self.named(site, key_id)
        return None

    def _unwrap(self, place: str, wrapped: Wrapped) -> bytes:
        if not self.is_on:
            raise Unavailable("The store is encrypted: set AWBFLOW_MASTER_KEY.")
        if (master := next((one for one in self._masters if one.may_have_wrapped(wrapped.master)), None)) is None:
            raise Unavailable(f"{place} is wrapped by another master key, {wrapped.master}: set AWBFLOW_MASTER_KEY.")
        try:
            return master.unwrap(wrapped.secret, place)
        except InvalidTag:
            raise DamagedObject(place) from None

    def _keep(self, place: str, wrapped: Wrapped) -> None:
        self._store.put(place, BytesIO(msgspec.json.encode(wrapped)))


def _place(site: str, key_id: str) -> str:
    return f"{SITE_KEYS}{site}/{key_id}.json"
