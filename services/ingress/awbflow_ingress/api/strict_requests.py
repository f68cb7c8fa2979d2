"""Refuses the parts of a request that its route does not take, so that none is silently without effect.

What a route takes is read from the OpenAPI document, so the two cannot disagree.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException, Request

from awbflow.domain.errors import Refused
from awbflow.web.bodies import in_memory

_EMPTY_BODIES = (b"", b"{}", b"null", b'""')  # some clients cannot POST without one
_MOST_EMPTY_BYTES = 16
_MOST_NAMED, _LONGEST_NAME = 5, 40


async def check_request(request: Request) -> None:
    """Refuses unknown or repeated query parameters, and a body where the route takes none."""
    if not (operation := _operation(request)):
        return
    known = _parameters(operation)
    given = [name for name, _ in request.query_params.multi_items()]
    check("parameter", [name for name in given if known.get(name) != "array"], list(known))
    if "requestBody" not in operation:
        advice = f"Its parameters go in the address: {', '.join(known)}." if known else "It has no parameters."
        no_body = HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, f"This route takes no body. {advice}")
        if (await in_memory(request, _MOST_EMPTY_BYTES, no_body)).strip() not in _EMPTY_BODIES:
            raise no_body


def check_form(request: Request, given: Sequence[str]) -> None:
    """Refuses unknown or repeated form fields."""
    operation = _operation(request)
    known = operation["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    check("form field", given, list(known), f" These go in the address: {', '.join(_parameters(operation))}.")


def check(kind: str, given: Sequence[str], known: Collection[str], advice: str = "") -> None:
    """Refuses names that are not known, or are given more than once."""
    counts = Counter(given)
    if unknown := [name for name in counts if name not in known]:
        raise Refused(_unknown_message(kind, unknown, known) + advice)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise Refused(f"Give each {kind} once: {_quoted(repeated)}.")


def describe_key(request: Request, place: Sequence[str | int]) -> str:
    """Names the unknown key at this place in a JSON body, and the keys that are known beside it."""
    schema = _operation(request)["requestBody"]["content"]["application/json"]["schema"]
    for step in place[:-1]:
        schema = schema["items"] if isinstance(step, int) else schema["properties"][step]
    return _unknown_message("key", [str(place[-1])], schema["properties"])


def _unknown_message(kind: str, names: Iterable[str], known: Collection[str]) -> str:
    takes = f"Known here: {', '.join(known)}." if known else "This route takes none."
    return f"Unknown {kind}: {_quoted(names)}. {takes}"


def _operation(request: Request) -> dict[str, Any]:
    """The route's entry in the OpenAPI document. Empty for the probes and the docs' page."""
    methods = request.app.openapi()["paths"].get(request.scope["route"].path, {})
    return dict(methods.get(request.method.lower(), {}))


def _parameters(operation: dict[str, Any]) -> dict[str, str | None]:
    """Each query parameter's type."""
    in_query = (one for one in operation.get("parameters", ()) if one["in"] == "query")
    return {one["name"]: one["schema"].get("anyOf", [one["schema"]])[0].get("type") for one in in_query}


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(ascii(name[:_LONGEST_NAME]) for name in list(names)[:_MOST_NAMED])
