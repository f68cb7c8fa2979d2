"""The things that a person can turn off and on at a site."""

from enum import StrEnum

from msgspec.structs import replace

from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site


class Switch(StrEnum):
    INTAKE = "intake"
    FILING = "filing"
    ARCHIVE = "archive"
    BATCHING = "batching"


def switched(site: Site, switch: Switch, on: bool) -> Site:
    match switch:
        case Switch.INTAKE:
            return replace(site, enabled=on)
        case Switch.FILING:
            return replace(site, all_to_review=not on)
        case Switch.BATCHING:
            return replace(site, printing=replace(site.printing, is_paused=not on))
        case Switch.ARCHIVE:
            if site.archive is None:
                raise Refused(f"Site {site.name} has no archive: see awbflow archive set.")
            return replace(site, archive=replace(site.archive, enabled=on))
