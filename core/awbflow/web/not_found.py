"""Answers 404 where a route's look-up finds nothing."""

from http import HTTPStatus
from typing import TypeVar

from fastapi import HTTPException

T = TypeVar("T")


def or_404(found: T | None, detail: str | None = None) -> T:
    """What was found, unless it is None or empty."""
    if not found:
        raise HTTPException(HTTPStatus.NOT_FOUND, detail)
    return found
