"""The review queue's filters. They go along in the URL from case to case."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query

from awbflow.domain.outcomes import Reason
from awbflow.domain.roles import Role
from awbflow_console.auth import UserRequest
from awbflow_console.review.queue import Only, QueueFilter


@dataclass(frozen=True)
class Filters:
    """The filters in a URL. Empty means any, which is what a form sends."""

    within: Annotated[str, Query(alias="site")] = ""
    reason: Reason | Literal[""] = ""
    only: Only | Literal[""] = ""

    @property
    def query(self) -> dict[str, str]:
        return {"site": self.within, "reason": self.reason, "only": self.only}

    def wanted(self, req: UserRequest, role: Role) -> QueueFilter:
        """The queue's filter, over the sites where the user has this role."""
        if self.within and self.within not in req.roles:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        sites = [site for site in req.roles if self.within in ("", site) and req.may(role, site)]
        return QueueFilter(sites, req.actor, self.reason or None, self.only or None)


Filtered = Annotated[Filters, Depends()]
