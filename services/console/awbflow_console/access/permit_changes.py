"""Gives and withdraws permits for emergency access, for the console and the command line alike."""

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow_console.access import grants, permits
from awbflow_console.access.grants import Kind
from awbflow_console.access.permits import Permit


def give(db: Connection, permit: Permit, by: str) -> None:
    """Gives a permit, in place of any that the account had at that site, and audits it."""
    if permit.role not in permits.ROLES:
        raise Refused("Emergency access goes up to the supervisor role.")
    if not grants.is_supervisor(grants.given_to(db, permit.account)):
        raise Refused(f"Emergency access is for supervisors, and {permit.account} is none at any site.")
    _end_unpermitted(db, permit.account, by)  # or this would revive one that was taken without a permit
    grants.limit_password_sites(db, permit.account)
    permits.put(db, permit)
    audit.record(db, permit.site, by, "emergency.permitted", permit.account, role=permit.role)
    _end_unpermitted(db, permit.account, by)


def withdraw(db: Connection, account: str, site: str, by: str) -> None:
    """Withdraws a permit, ends any access that was taken under it, and audits both."""
    if not permits.remove(db, account, site):
        where = "every site" if site == EVERY_SITE else site
        raise Refused(f"{account} has no permit for emergency access to {where}.")
    audit.record(db, site, by, "emergency.forbidden", account)
    _end_unpermitted(db, account, by)


def _end_unpermitted(db: Connection, account: str, by: str) -> None:
    usable = grants.usable_by(db, account)
    for one in grants.given_to(db, account):
        if one.kind is Kind.EMERGENCY and one not in usable:
            grants.revoke(db, account, Kind.EMERGENCY, one.site)
            audit.record(db, one.site, by, "emergency.ended", account)
