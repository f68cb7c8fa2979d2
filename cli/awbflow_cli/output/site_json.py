"""A site as commands print it: each setting under the name of the option that sets it, not the name it is stored by."""

from typing import Any

from msgspec import to_builtins

from awbflow.domain.sites import Site
from awbflow.domain.targets import Target

_TARGET = {"feeds": "takes", "sends_text": "send_text", "overwrites": "overwrite"}
_MAIL_RULES = {"urgent_words": "urgent_word"}
_SECTIONS = {
    "printing": {"tones": "tiff"},
    "notifying": {"to": "recipient"},
    "archive": {"matches_unlisted": "match_unlisted"},
    "tagging": {"refuses_unknown": "refuse_unknown"},
}


def of(site: Site) -> dict[str, Any]:
    shown: dict[str, Any] = to_builtins(site)
    shown["targets"] = {name: of_target(target) for name, target in site.targets.items()}
    for channel in shown["channels"].values():
        if "rules" in channel:
            channel["rules"] = _renamed(channel["rules"], _MAIL_RULES)
    return shown | {section: _renamed(shown[section], names) for section, names in _SECTIONS.items() if shown[section]}


def of_target(target: Target) -> dict[str, Any]:
    return _renamed(to_builtins(target), _TARGET)


def _renamed(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in fields.items()}
