from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow_cli.options import AsJson, Where, who

if TYPE_CHECKING:
    from sqlalchemy import Connection

app = typer.Typer(name="users", help="The console's accounts and their roles.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with, such as a mail address.")]
AtSite = Annotated[
    str | None, typer.Option("--site", metavar="NAME", help="The site of the role. Without it, every site.")
]


@app.command()
def invite(
    name: Name,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="A role to give too.")] = None,
    site: AtSite = None,
    out: Where = None,
) -> None:
    """Print a one-time link at which a person chooses a password. It makes the account, or ends its old password."""
    from awbflow.db import audit
    from awbflow_cli import deployment
    from awbflow_console.access import accounts, invitations

    name = accounts.name_in(name)
    with deployment.connect(out, create=True) as (ports, settings), ports.database.transaction() as db:
        if accounts.create(db, name):
            audit.record(db, EVERY_SITE, who(), "account.created", name)
        if role:
            _give(db, name, role, site)
        path = invitations.invite(db, accounts.get(db, name))
        audit.record(db, EVERY_SITE, who(), "account.invited", name)
    print(settings.origin + path)


@app.command()
def grant(
    name: Name,
    role: Annotated[Role, typer.Argument(metavar="ROLE", case_sensitive=False, help=f"One of {', '.join(Role)}.")],
    site: AtSite = None,
    out: Where = None,
) -> None:
    """Give a role, in place of the one that was given there before."""
    from awbflow_cli import deployment
    from awbflow_console.access import accounts

    with deployment.transaction(out) as db:
        _give(db, accounts.get(db, name).name, role, site)
    print(f"{name} has the {role} role at {site or 'every site'}.")


@app.command()
def revoke(name: Name, site: AtSite = None, out: Where = None) -> None:
    """Take away a role that was given."""
    from awbflow.db import audit
    from awbflow_cli import deployment
    from awbflow_console.access import accounts, grants

    with deployment.transaction(out) as db:
        if not grants.take_away(db, name := accounts.get(db, name).name, grants.Kind.GIVEN, site or EVERY_SITE):
            raise Refused(f"{name} was given no role at {site or 'every site'}: see awbflow users list.")
        audit.record(db, site or EVERY_SITE, who(), "role.taken", name)
    print(f"The role of {name} at {site or 'every site'} is taken away.")


@app.command()
def disable(name: Name, out: Where = None) -> None:
    """Sign a person out everywhere, and keep them out."""
    _switch(name, out, is_disabled=True)


@app.command()
def enable(name: Name, out: Where = None) -> None:
    """Let a disabled account sign in again."""
    _switch(name, out, is_disabled=False)


@app.command("list")
def list_users(as_json: AsJson = False, out: Where = None) -> None:
    """List the accounts with their roles."""
    from awbflow_cli import deployment
    from awbflow_cli.tables import print_json_lines, print_table
    from awbflow_console.access import accounts, grants

    rows, listed = [], []
    with deployment.transaction(out) as db:
        for one in accounts.every(db):
            way = "oidc" if one.issuer else "password" if one.password_hash else "invited"
            theirs = grants.of(db, one.name)
            roles = (f"{held.site}:{held.role}" + "(emergency)" * bool(held.until) for held in theirs)
            rows.append((one.name, "disabled" if one.disabled_at else way, ",".join(roles) or "-"))
            given = [{"site": held.site, "role": held.role, "until": held.until} for held in theirs]
            listed.append({"name": one.name, "enabled": not one.disabled_at, "sign_in": way, "roles": given})
    if as_json:
        print_json_lines(listed)
        return
    print_table(("NAME", "SIGN-IN", "ROLES"), rows)


def _give(db: "Connection", name: str, role: Role, site: str | None) -> None:
    from awbflow.db import audit, sites
    from awbflow_console.access import grants

    site = sites.get(db, site).name if site else EVERY_SITE
    grants.give(db, grants.Grant(name, site, role))
    audit.record(db, site, who(), "role.given", name, role=role)


def _switch(name: str, out: Path | None, *, is_disabled: bool) -> None:
    from awbflow.db import audit
    from awbflow_cli import deployment
    from awbflow_console.access import accounts, invitations, sessions

    state = "disabled" if is_disabled else "enabled"
    with deployment.transaction(out) as db:
        accounts.set_disabled(db, name := accounts.get(db, name).name, is_disabled=is_disabled)
        if is_disabled:
            sessions.end_all(db, name)
            invitations.withdraw(db, name)
        audit.record(db, EVERY_SITE, who(), f"account.{state}", name)
    print(f"{name} is {state}.")
