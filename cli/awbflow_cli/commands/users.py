"""`awbflow users`: invite, list and disable console accounts, and give and revoke roles."""

from pathlib import Path
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE, Role
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AsJson, OutDir, site_options
from awbflow_cli.output.tables import print_listing

app = typer.Typer(name="users", help="The console's accounts and their roles.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with, such as a mail address.")]
AtSite = Annotated[
    str | None, typer.Option("--site", metavar="NAME", help="The site of the role. Without it, every site.")
]
Emergency = Annotated[
    bool, typer.Option("--emergency", help="Only the permit to take it in an emergency, for some hours.")
]


@app.command()
def invite(
    name: Name,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="A role to give too.")] = None,
    site: AtSite = None,
    out: OutDir = None,
) -> None:
    """Print a one-time link at which a person chooses a password. It makes the account, or ends its old password."""
    from awbflow_console.access import accounts, operations

    name = accounts.parse_name(name)
    with deployment.connect(out, create=True) as (ports, settings), ports.database.transaction() as db:
        operations.create_account(db, name, EVERY_SITE, command_actor())
        if role:
            operations.give_role(db, name, sites.get(db, site).name if site else EVERY_SITE, role, command_actor())
        path = operations.invite(db, name, EVERY_SITE, command_actor())
    print(settings.origin + path)


@app.command()
def grant(
    name: Name,
    role: Annotated[Role, typer.Argument(metavar="ROLE", case_sensitive=False, help=f"One of {', '.join(Role)}.")],
    site: AtSite = None,
    emergency: Emergency = False,
    out: OutDir = None,
) -> None:
    """Give a role, in place of the one that was given there before."""
    from awbflow_console.access import accounts, invitations, operations, permits

    with deployment.transaction(out) as db:
        name, place = accounts.get(db, name).name, sites.get(db, site).name if site else EVERY_SITE
        if emergency:
            operations.give_permit(db, permits.Permit(name, place, role), command_actor())
        else:
            operations.give_role(db, name, place, role, command_actor())
        is_usable = accounts.get(db, name).opens(place)
    if not is_usable:
        print(invitations.new_link_warning(name))
        print(f"To make one: awbflow users invite {name}{site_options(DEFAULT_SITE, out)}")
    elif emergency:
        print(f"{name} may take up to the {role} role at {site or 'every site'} in an emergency.")
    else:
        print(f"{name} has the {role} role at {site or 'every site'}.")


@app.command()
def revoke(name: Name, site: AtSite = None, emergency: Emergency = False, out: OutDir = None) -> None:
    """Take away a role that was given."""
    from awbflow_console.access import accounts, grants, operations

    with deployment.transaction(out) as db:
        name = accounts.get(db, name).name
        if emergency:
            operations.withdraw_permit(db, name, site or EVERY_SITE, command_actor())
        elif not operations.take_role(db, name, site or EVERY_SITE, command_actor(), grants.Kind.GIVEN):
            raise Refused(f"{name} was given no role at {site or 'every site'}: see awbflow users list.")
    print(f"The {'permit' if emergency else 'role'} of {name} at {site or 'every site'} is taken away.")


@app.command()
def disable(name: Name, out: OutDir = None) -> None:
    """Sign a person out everywhere, and keep them out."""
    _switch(name, out, is_disabled=True)


@app.command()
def enable(name: Name, out: OutDir = None) -> None:
    """Let a disabled account sign in again."""
    _switch(name, out, is_disabled=False)


@app.command("list")
def list_users(as_json: AsJson = False, out: OutDir = None) -> None:
    """List the accounts with their roles."""
    from awbflow_console.access import accounts, grants, permits

    rows, listed = [], []
    with deployment.transaction(out) as db:
        for one in accounts.every(db):
            way = "oidc" if one.issuer else "password" if one.password_hash else "invited"
            usable, permitted = grants.usable_by(db, one.name), permits.of(db, one.name)
            theirs = [held for held in grants.given_to(db, one.name) if held in usable or not held.until]
            marked = [(held.site, held.role, "(emergency)" * bool(held.until)) for held in theirs]
            marked += [(permit.site, permit.role, "(permit)") for permit in permitted]
            roles = (f"{site}:{role}{mark}" + "(needs-link)" * (not one.opens(site)) for site, role, mark in marked)
            rows.append((one.name, "disabled" if one.disabled_at else way, ",".join(roles) or "-"))
            listed.append(
                {
                    "name": one.name,
                    "enabled": not one.disabled_at,
                    "sign_in": way,
                    "roles": [{"site": held.site, "role": held.role, "until": held.until} for held in theirs],
                    "permits": [{"site": permit.site, "role": permit.role} for permit in permitted],
                    "password_sites": one.password_sites,
                }
            )
    print_listing(listed, ("NAME", "SIGN-IN", "ROLES"), rows, as_json=as_json)


def _switch(name: str, out: Path | None, *, is_disabled: bool) -> None:
    from awbflow_console.access import accounts, operations

    with deployment.transaction(out) as db:
        operations.set_disabled(db, name := accounts.get(db, name).name, command_actor(), is_disabled=is_disabled)
    print(f"{name} is {'disabled' if is_disabled else 'enabled'}.")
