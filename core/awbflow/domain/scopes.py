"""What an API key may do."""

from enum import StrEnum


class Scope(StrEnum):
    SUBMIT = "submit"
    READ = "read"
    MANAGE = "manage"


DEFAULT_SCOPES = (Scope.SUBMIT, Scope.READ)
