"""A site's stored JSON, which a newer release may have written. What this one cannot read, it leaves in place."""

from typing import Any

import msgspec

from awbflow.domain.sites import ChannelConfig, Site
from awbflow.domain.targets import Feed, NewerTarget, Target


def read(stored: dict[str, Any]) -> Site:
    try:
        return msgspec.convert(stored, Site)
    except msgspec.ValidationError:
        # A channel that is left out keeps its files until a newer release comes for them.
        channels = {name: one for name, one in stored["channels"].items() if _fits(one, ChannelConfig)}
        targets = {name: _known_part(one) for name, one in stored["targets"].items()}
        return msgspec.convert(stored | {"channels": channels, "targets": targets}, Site)


def to_json(site: Site) -> dict[str, Any]:
    """The JSON to store. Periods and formats that are not set are left out: the previous release needs a value."""
    config: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(site))
    if not site.list_formats:
        del config["list_formats"]
    return config | {"retention": {name: one for name, one in config["retention"].items() if one is not None}}


def updated_json(stored: dict[str, Any], site: Site) -> object:
    return _merged(stored, to_json(read(stored)), to_json(site))


def _merged(stored: Any, before: Any, after: Any) -> object:
    if before == after:
        return stored
    if not all(isinstance(one, dict) for one in (stored, before, after)) or before.get("kind") != after.get("kind"):
        return after
    unread = {key: value for key, value in stored.items() if key not in before}
    return unread | {
        key: _merged(stored[key], before[key], value) if key in stored and key in before else value
        for key, value in after.items()
    }


def _known_part(target: dict[str, Any]) -> dict[str, Any]:
    feeds = {"feeds": [feed for feed in target["feeds"] if feed in tuple(Feed)]}
    return target | feeds if _fits(target | feeds, Target) else feeds | {"kind": NewerTarget.__struct_config__.tag}


def _fits(value: object, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
