"""`awbflow policy`: show, compare and publish policies, and stop or resume automatic filing."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import now
from awbflow.domain.policy import Policy
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.domain.switches import Switch
from awbflow.infra import time_args
from awbflow.operations import sites as site_ops
from awbflow.sites import policies, policy_toml, store as sites
from awbflow.sites.policies import THE_BEGINNING, Version
from awbflow_admin import deployment, inputs
from awbflow_admin.actor import command_actor
from awbflow_cli.options import AnySite, AsJson, By, OutDir, SiteName, path_argument, site_options, version_option
from awbflow_cli.output.tables import print_json_lines, print_table

app = typer.Typer(name="policy", help="A site's rules, as one versioned document.")

Effective = Annotated[
    str | None, typer.Option(metavar="TIME", help=f"When it takes effect. Default: now. {time_args.HELP}")
]
Replacing = Annotated[int | None, version_option(help="Take effect when that version did, in its place.")]
Why = Annotated[str | None, typer.Option(metavar="WORDS", help="The reason. It is kept with the version.")]


@app.command()
def show(
    version: Annotated[
        int | None, typer.Argument(metavar="[VERSION]", min=1, max=10**9, help="Default: the one in force.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help=f"The one in force then. {time_args.HELP}")] = None,
    known_at: Annotated[str | None, typer.Option(metavar="TIME", help="Of those that were recorded by then.")] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Print a version as TOML, ready to be edited and published."""
    with deployment.transaction(out, create=not (version or at or known_at)) as db:  # a new folder has no past
        owner = sites.get(db, site)
        when = time_args.instant(at or "now", owner.zone)
        known = time_args.instant(known_at, owner.zone) if known_at else None
        found = policies.get(db, site, version) if version else policies.in_force(db, site, when, known)
    accept_to, reject_from = found.policy.loss.thresholds
    print(f"# Version {found.version} of site {site}, in effect from {_effective(owner, found)}.")
    print(f"# A number is accepted up to q = {accept_to:.3g}, and rejected from q = {reject_from:.3g}.\n")
    print(policy_toml.to_toml(found.policy), end="")


@app.command("versions")
def list_versions(as_json: AsJson = False, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """List the versions, and mark the one in force."""
    with deployment.transaction(out) as db:
        owner, versions, current = sites.get(db, site), policies.history(db, site), policies.in_force(db, site, now())
    if as_json:
        print_json_lines(_described(one, in_force=one == current) for one in versions)
        return
    rows = [
        (
            f"{one.version}{'*' * (one == current)}",
            _effective(owner, one),
            owner.shown(one.recorded_at),
            one.recorded_by,
            " ".join((one.note or "").split()),
        )
        for one in versions
    ]
    print_table(("VERSION", "EFFECTIVE", "RECORDED", "BY", "WHY"), rows)
    if owner.all_to_review:
        print(f"Everything goes to review until: awbflow policy resume{site_options(site, out)}")


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A version, or a file.")],
    new: Annotated[
        str | None,
        typer.Argument(metavar="[NEW]", help="Another. Without it, the first is compared with the one in force."),
    ] = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Show what changes from one policy to another."""

    def named(name: str) -> Policy:
        is_version = name.isascii() and name.isdigit() and len(name) < 10
        return policies.get(db, site, int(name)).policy if is_version else inputs.read_policy(Path(name))

    with deployment.transaction(out) as db:
        sites.get(db, site)
        pair = (named(old), named(new)) if new else (policies.in_force(db, site, now()).policy, named(old))
    print("\n".join(policy_toml.differences(*pair)) or "They are the same.")


@app.command()
def publish(
    file: Annotated[Path, path_argument(metavar="FILE", help="TOML, as awbflow policy show prints it.")],
    effective: Effective = None,
    replacing: Replacing = None,
    why: Why = None,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Check a policy, and record it as a new version. Decisions that have been made stand until a corrected replay."""
    policy = inputs.read_policy(file)
    _publish(site, out, lambda _: policy, effective, replacing, why, by)


@app.command("set")
def set_values(
    edits: Annotated[list[str], typer.Argument(metavar="KEY=VALUE", help="Such as numbers.formats=fedex,iata.")],
    effective: Effective = None,
    replacing: Replacing = None,
    why: Why = None,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Publish a new version that differs only in these values."""
    _publish(site, out, lambda before: policy_toml.edited(before, edits), effective, replacing, why, by)


@app.command()
def stop(site: AnySite = None, out: OutDir = None) -> None:
    """File nothing automatically from this moment on, at every site or at one. It all goes to review."""
    print(f"Everything now goes to review at: {', '.join(_switch(site, out, on=False))}.")


@app.command()
def resume(site: AnySite = None, out: OutDir = None) -> None:
    """File automatically again. What awbflow policy stop has held is decided again."""
    for name in _switch(site, out, on=True):
        print(f"Automatic filing is on at site {name}.")


def _publish(
    site: str,
    out: Path | None,
    make: Callable[[Policy], Policy],
    effective: str | None,
    replacing: int | None,
    why: str | None,
    by: str | None,
) -> None:
    if effective and replacing:
        raise Refused("Give --effective or --replacing, not both.")
    with deployment.editing(out, site, create=True) as (db, owner):
        when = (
            policies.get(db, site, replacing).effective_at
            if replacing
            else time_args.instant(effective or "now", owner.zone)
        )
        before = policies.in_force(db, site, when)
        if (policy := make(before.policy)) == before.policy:
            print(f"Version {before.version} is the same, and is in force then. Nothing was published.")
            return
        new = sites.publish(db, site, policy, when, command_actor(by), why and as_text(why))
        deployment.record(db, site, "policy.published", by=by, version=new.version, effective_at=when, why=why)
        later = policies.history(db, site)
    print(f"Version {new.version} takes effect from {_effective(owner, new)}. Against version {before.version}:")
    print(*(f"  {line}" for line in policy_toml.differences(before.policy, policy)), sep="\n")
    if later := [one for one in later if one.effective_at > when]:
        successor = min(later, key=lambda one: (one.effective_at, -one.version))
        print(f"It holds only until version {successor.version} takes effect, at {_effective(owner, successor)}.")
    is_newly_found = not (policy.numbers.formats or owner.finds_formats)
    if is_newly_found or not set(policy.numbers.formats) <= {one.name for one in owner.formats}:
        print("The list has no numbers of the new formats until it is imported again.")
    if (effective or replacing) and when < new.recorded_at:
        print(f"Decisions already made stand: see awbflow impact --policy {before.version}{site_options(site, out)}")


def _switch(site: str | None, out: Path | None, *, on: bool) -> list[str]:
    with deployment.transaction(out) as db:
        names = [site] if site else [one.name for one in sites.every(db)]
        for name in names:
            site_ops.turn(db, name, Switch.FILING, on, command_actor())
    return names


def _described(version: Version, *, in_force: bool) -> dict[str, object]:
    recorded = {"recorded_at": version.recorded_at, "recorded_by": version.recorded_by, "why": version.note}
    return {"version": version.version, "in_force": in_force, "effective_at": version.effective_at} | recorded


def _effective(site: Site, version: Version) -> str:
    return "the beginning" if version.effective_at == THE_BEGINNING else site.shown(version.effective_at)
