"""Stores sites, and publishes their policies. They are read where they are used, so a change needs no restart."""

from datetime import datetime

import msgspec
from sqlalchemy import Connection, select, update

from awbflow.db import statements
from awbflow.db.database import CommitStep, commit_step
from awbflow.db.tables import sites
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.policy import Policy
from awbflow.domain.sites import Site
from awbflow.sites import config_json, policies
from awbflow.sites.policies import Version
from awbflow.submissions import tombstones

_CONFIG = select(sites.c.config).order_by(sites.c.name)
_LOCKED = _CONFIG.with_for_update(key_share=True)  # NO KEY UPDATE, so that rows which refer to it can still be written


class _Seen(CommitStep):
    def __init__(self) -> None:
        self.sites: dict[str, Site] = {}


def create(db: Connection, site: Site, policy: Policy | None = None, by: str = SYSTEM) -> bool:
    """Adds a site with its first policy. False if the name is taken."""
    _check(db, site)
    row = {"name": site.name, "config": config_json.to_json(site), "changed_at": now()}
    if is_new := statements.add_if_new(db, sites, row) is not None:
        publish(db, site.name, policy or Policy(), policies.THE_BEGINNING, by)
    return is_new


def publish(
    db: Connection, name: str, policy: Policy, effective_at: datetime, by: str, note: str | None = None
) -> Version:
    site = get(db, name, lock=True)
    version = policies.add(db, name, policy, effective_at, by, note)
    coming = (one for one in policies.history(db, name) if one.effective_at > now())
    each = [one.policy.numbers.formats for one in (policies.in_force(db, name, now()), *coming)]
    wanted = tuple(dict.fromkeys(format_ for formats in each for format_ in formats))
    found = site.found_formats or site.list_formats  # a list that release 0.1.0 took has those that it was read for
    change(db, msgspec.structs.replace(site, list_formats=wanted, finds_formats=not all(each), found_formats=found))
    return version


def change(db: Connection, site: Site) -> None:
    if tombstones.is_site_erased(db, site.name):
        raise Refused(f"Site {site.name} has been erased, and its name cannot be used again.")
    _check(db, site)
    stored = db.execute(select(sites.c.config).filter_by(name=site.name)).scalar_one()
    config = config_json.updated_json(stored, site)
    db.execute(update(sites).filter_by(name=site.name).values(config=config, changed_at=now()))
    commit_step(db, _Seen).sites.clear()


def get(db: Connection, name: str, *, lock: bool = False) -> Site:
    config = statements.where(db, _LOCKED if lock else _CONFIG, name=name).scalar()
    if config is None:
        raise Refused(f"There is no site {name!r}: see awbflow sites list.")
    return config_json.read(config)


def get_once(db: Connection, name: str) -> Site:
    """The site as this transaction first read it, for one that handles several files."""
    seen = commit_step(db, _Seen).sites
    return seen.get(name) or seen.setdefault(name, get(db, name))


def every(db: Connection) -> list[Site]:
    return list(map(config_json.read, db.scalars(_CONFIG)))


def _check(db: Connection, site: Site) -> None:
    site.check()
    for other in every(db):
        if other.name != site.name and _inboxes(other) & _inboxes(site):
            raise Refused(f"That is the hot folder of site {other.name}, and a file can belong to only one site.")


def _inboxes(site: Site) -> set[str]:
    return {channel.path for channel in site.hot_folders}
