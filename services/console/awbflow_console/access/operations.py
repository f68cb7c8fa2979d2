"""Changes accounts, roles and emergency permits, and audits that, for the console and the command line alike."""

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow_console.access import accounts, grants, invitations, permits, sessions
from awbflow_console.access.grants import Grant, Kind
from awbflow_console.access.permits import Permit


def create_account(db: Connection, name: str, site: str, by: str) -> bool:
    """Creates an account, unless it exists. `site` is the one in whose trail that is entered."""
    if is_new := accounts.create(db, name):
        audit.record(db, site, by, "account.created", name)
    return is_new


def invite(db: Connection, name: str, site: str, by: str, inviter: str | None = None) -> str:
    """Resets a password, and returns its link's path. `inviter` is an administrator, or None for a command."""
    path = invitations.invite(db, name, inviter)
    audit.record(db, site, by, "account.invited", name)
    return path


def set_disabled(db: Connection, name: str, by: str, *, is_disabled: bool) -> None:
    accounts.set_disabled(db, name, is_disabled=is_disabled)
    if is_disabled:
        sessions.end_all(db, name)
        invitations.withdraw(db, name)
    audit.record(db, EVERY_SITE, by, "account.disabled" if is_disabled else "account.enabled", name)


def give_role(db: Connection, name: str, site: str, role: Role, by: str) -> None:
    grants.give(db, Grant(name, site, role))
    audit.record(db, site, by, "role.given", name, role=role)


def take_role(db: Connection, name: str, site: str, by: str, *kinds: Kind) -> bool:
    """Takes away the account's grants of these kinds at the site. Returns whether it had any."""
    if had_any := sum(grants.revoke(db, name, kind, site) for kind in kinds) > 0:
        audit.record(db, site, by, "role.taken", name)
    return had_any


def give_permit(db: Connection, permit: Permit, by: str) -> None:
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


def withdraw_permit(db: Connection, account: str, site: str, by: str) -> None:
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
