"""A policy as the TOML that people read and edit."""

import difflib
import tomllib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import msgspec
import tomli_w

from awbflow.domain.errors import Refused
from awbflow.domain.formats import as_name
from awbflow.domain.policy import ApprovalReason, Duplicates, Mode, Policy, PrintText

MOST_BYTES = 64 * 1024
_DEFAULTS: dict[str, dict[str, Any]] = msgspec.to_builtins(Policy())
_KEYS = [f"{section}.{key}" for section, keys in _DEFAULTS.items() for key in keys]
_FOLDS: dict[str, Callable[[str], str]] = {"captions": str.strip, "formats": as_name}
_CHOICES = {
    "automation.mode": tuple(Mode),
    "mail.print_text": tuple(PrintText),
    "people.two_for": tuple(ApprovalReason),
    "duplicates.hold": Duplicates().hold,
}


def to_toml(policy: Policy) -> str:
    return tomli_w.dumps(msgspec.to_builtins(policy))


def read(content: bytes) -> Policy:
    """Parses and checks a policy. What it leaves out has its default."""
    if len(content) > MOST_BYTES:
        raise Refused(f"A policy may have up to {MOST_BYTES // 1024} KB.")
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refused("The policy is not saved as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(f"The policy is not TOML: {error}.") from None
    if not document:
        raise Refused("The policy is empty. Start from what awbflow policy show prints.")
    return _checked(document)


def edited(policy: Policy, edits: Sequence[str]) -> Policy:
    """Applies edits of the form SECTION.KEY=VALUE. A list's items are parted by commas."""
    document = msgspec.to_builtins(policy)
    for edit in edits:
        path, equals, value = (part.strip() for part in edit.partition("="))
        if not equals:
            raise Refused(f"Give {edit!r} as SECTION.KEY=VALUE, such as loss.review=2.")
        section, key = _known(path)
        document[section][key] = value
    return _checked(document)


def differences(old: Policy, new: Policy) -> Iterator[str]:
    before, after = msgspec.to_builtins(old), msgspec.to_builtins(new)
    for section, keys in before.items():
        for key, value in keys.items():
            if value != after[section][key]:
                was, now = (msgspec.json.encode(one).decode() for one in (value, after[section][key]))
                yield f"{section}.{key}: {was} -> {now}"


def _checked(document: dict[str, Any]) -> Policy:
    plain: dict[str, dict[str, Any]] = {section: {} for section in _DEFAULTS}
    for heading, values in document.items():
        for name, value in values.items() if isinstance(values, dict) else [("", values)]:
            section, key = _known(f"{heading}.{name}".rstrip("."))
            if key in plain[section]:
                raise Refused(f"The policy gives {section}.{key} twice.")
            plain[section][key] = _normalized(section, key, value)
    try:
        policy = msgspec.convert(plain, Policy, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).rpartition(" - at `$.")
        choices = _CHOICES.get(path := place.rstrip("`").partition("[")[0])
        raise Refused(
            f"{path} is wrong: {cause}." + f" Choose from {', '.join(choices or ())}." * bool(choices)
        ) from None
    policy.check()
    return policy


def _normalized(section: str, key: str, value: object) -> object:
    """Normalises a value. Captions keep their letter case, and text with commas may stand for a list."""
    fold = _FOLDS.get(key, lambda word: word.strip().lower())
    if not isinstance(_DEFAULTS[section][key], tuple):
        return fold(value) if isinstance(value, str) else value
    items = value.split(",") if isinstance(value, str) else value
    is_words = isinstance(items, list | tuple) and all(isinstance(one, str) for one in items)
    return [*dict.fromkeys(filter(None, map(fold, cast("list[str]", items))))] if is_words else items


def _known(typed: str) -> list[str]:
    if (path := typed.lower().replace("-", "_")) not in _KEYS:
        near = [key for key in _KEYS if key.endswith(f".{path}")] or difflib.get_close_matches(path, _KEYS, 1)
        raise Refused(
            f"A policy has no {typed!r}." + (f" Is {near[0]} meant?" if near else " See awbflow policy show.")
        )
    return path.split(".")
