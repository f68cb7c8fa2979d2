"""What an API key may do."""

from enum import StrEnum


class Scope(StrEnum):
    SUBMIT = "submit"
    READ = "read"
    MANAGE = "manage"
    PAPERLESS = "paperless"
    """Only to name a document there."""


DEFAULT_SCOPES = (Scope.SUBMIT, Scope.READ)
