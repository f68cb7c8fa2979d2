"""A policy as the TOML that people read and edit."""

import difflib
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import tomli_w

from awbflow.domain.errors import Refused
from awbflow.domain.policy import Policy

MOST_BYTES = 64 * 1024
_DEFAULTS: dict[str, dict[str, Any]] = msgspec.to_builtins(Policy())
_KEYS = [f"{section}.{key}" for section, keys in _DEFAULTS.items() for key in keys]


def written(policy: Policy) -> str:
    return tomli_w.dumps(msgspec.to_builtins(policy))


def read(content: bytes) -> Policy:
    """What it leaves out has its default."""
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
    """Each is SECTION.KEY=VALUE. A list's items are parted by commas."""
    document = msgspec.to_builtins(policy)
    for edit in edits:
        path, equals, value = (part.strip() for part in edit.partition("="))
        if not equals:
            raise Refused(f"Give {edit!r} as SECTION.KEY=VALUE, such as loss.review=2.")
        _check_known(path := path.lower().replace("-", "_"))
        section, key = path.split(".")
        is_list = isinstance(_DEFAULTS[section][key], tuple | list)
        document[section][key] = [one.strip() for one in value.split(",") if one.strip()] if is_list else value
    return _checked(document)


def differences(old: Policy, new: Policy) -> Iterator[str]:
    before, after = msgspec.to_builtins(old), msgspec.to_builtins(new)
    for section, keys in before.items():
        for key, value in keys.items():
            if value != after[section][key]:
                was, now = (msgspec.json.encode(one).decode() for one in (value, after[section][key]))
                yield f"{section}.{key}: {was} -> {now}"


def _checked(document: dict[str, Any]) -> Policy:
    for section, keys in document.items():
        for key in keys if isinstance(keys, dict) else [""]:
            _check_known(f"{section}.{key}".rstrip("."))
    try:
        policy = msgspec.convert(document, Policy, strict=False)
    except msgspec.ValidationError as error:
        raise Refused(f"The policy has a wrong value: {str(error).replace('`$.', '`')}.") from None
    policy = msgspec.structs.replace(
        policy, numbers=policy.numbers.edited(policy.numbers.formats, policy.numbers.captions)
    )
    policy.check()
    return policy


def _check_known(path: str) -> None:
    if path not in _KEYS:
        near = [key for key in _KEYS if key.endswith(f".{path}")] or difflib.get_close_matches(path.lower(), _KEYS, 1)
        raise Refused(f"A policy has no {path!r}." + (f" Is {near[0]} meant?" if near else " See awbflow policy show."))
