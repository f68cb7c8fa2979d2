"""`awbflow decide`: files, rejects, retries or approves a case by hand."""

import sys
from typing import Annotated

import typer

from awbflow.decisions import manual_review
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.wording import numbered
from awbflow.operations import review
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli import submission_lookup
from awbflow_cli.options import By, OutDir, SiteName, Submission, site_options


def decide(
    submission: Submission,
    awbs: Annotated[
        list[str] | None,
        typer.Option(
            "--awb", metavar="AWB[:PAGES]", help="File it under this number. To split it, give each, as in 7946…:1-3."
        ),
    ] = None,
    reject: Annotated[bool, typer.Option("--reject", "--withdraw", help="File it nowhere. It needs --why.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Read a held file again.")] = False,
    approve: Annotated[bool, typer.Option("--approve", help="Agree, as the second person.")] = False,
    decline: Annotated[bool, typer.Option("--decline", help="Refuse, as the second person.")] = False,
    why: Annotated[str | None, typer.Option(metavar="WORDS", help="The reason. It is kept with the decision.")] = None,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Decide a case yourself, or refile or withdraw a document. What has gone out is corrected."""
    if bool(awbs) + reject + retry + approve + decline != 1:
        raise Refused("Give one of --awb, --reject, --retry, --approve and --decline.")
    with deployment.transaction(out) as db:
        owner, actor = sites.get(db, site), command_actor(by)
        if reject:  # it also withdraws, so a filed document may be meant
            found = submission_lookup.only(db, site, submission)
        elif approve or decline:
            found = submission_lookup.to_change(
                db, site, submission, lambda one: bool(manual_review.approval_of(db, site, one.id))
            )
        else:
            found = submission_lookup.to_change(db, site, submission, submission_lookup.is_open)
        warnings = []
        if retry:
            review.retry(db, site, found, actor, why)
            said = "It will be read again."
        elif decline:
            manual_review.decline(db, site, found, actor, why)
            said = "Declined. It stands as it did."
        else:
            standing = submissions.get(db, site, found)
            ruling = ManualDecision(standing.version, review.parse_filings(owner, standing, awbs or ()), why)
            try:
                if approve:
                    decided = review.approve(db, site, found, actor)
                else:
                    decided = review.decide(db, owner, found, ruling, actor)
            except manual_review.NeedsReason as lack:
                raise Refused(f"{lack} Give it with --why.") from None
            filed = ", ".join(f"{one.awb} ({numbered('page', one.pages)})" for one in decided.filings)
            said, warnings = f"Filed under {filed}." if filed else "Rejected. It is filed nowhere.", decided.warnings
            if decided.awaits_approval:
                said = f"It needs a second person, who runs: awbflow decide {found} --approve{site_options(site, out)}"
    print(said)
    for warning in warnings:
        print(f"awbflow: warning: {warning}", file=sys.stderr)
    if out and not decline:
        print("Unless awbflow serve is running on this folder, the next awbflow run or serve takes it from there.")
