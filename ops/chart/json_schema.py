"""Pieces of JSON Schema."""

from collections.abc import Iterable, Mapping
from typing import Any

Shape = dict[str, Any]


def text(pattern: str) -> Shape:
    return {"type": "string", "pattern": f"^({pattern})$"}


def whole(least: int, most: int = 2**31 - 1) -> Shape:
    return {"type": "integer", "minimum": least, "maximum": most}


def one_of(*choices: str) -> Shape:
    return {"enum": list(choices)}


def list_of(item: Shape) -> Shape:
    return {"type": "array", "items": item}


def record(fields: Mapping[str, Shape] | None = None, /, **more: Shape) -> Shape:
    """These keys and no others."""
    return {"type": "object", "additionalProperties": False, "properties": {**(fields or {}), **more}}


def map_of(value: Shape, names: Shape | None = None) -> Shape:
    return {"type": "object", "additionalProperties": value, **({"propertyNames": names} if names else {})}


def each(names: Iterable[str], shape: Shape) -> dict[str, Shape]:
    return dict.fromkeys(names, shape)


def named(definition: str) -> Shape:
    return {"$ref": f"#/definitions/{definition}"}


FLAG: Shape = {"type": "boolean"}
TEXT: Shape = {"type": "string"}
NATIVE: Shape = {"type": "object"}
"""One of Kubernetes' own, which the API server checks."""
_NAME = "[a-z0-9]([-.a-z0-9]*[a-z0-9])?"
NAME, NAME_OR_NONE = text(_NAME), text(f"{_NAME}|")
KEY = text("[-._a-zA-Z0-9]+")
URL_OR_NONE = text(r"https?://[^\s/@]+(/\S*)?|")
LABELS = map_of(TEXT)
