"""What a person may do at a site."""

from enum import StrEnum

EVERY_SITE = "*"


class Role(StrEnum):
    """A person's role at a site. Each may do all that those before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    SUPERVISOR = "supervisor"
    ADMINISTRATOR = "administrator"

    @property
    def rank(self) -> int:
        return list(Role).index(self)
