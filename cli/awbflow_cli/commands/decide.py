"""`awbflow decide`: files, rejects, retries or approves a case by hand."""

import sys
from typing import Annotated

import typer

from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.rulings import ManualDecision, pages_in
from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.actor import command_actor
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
    from awbflow.db import held_repeats, reviewing, sites, submissions
    from awbflow.listfile import typed
    from awbflow_cli import deployment, explanation_words, file_names

    if bool(awbs) + reject + retry + approve + decline != 1:
        raise Refused("Give one of --awb, --reject, --retry, --approve and --decline.")
    with deployment.transaction(out) as db:
        owner = sites.get(db, site)
        if reject:  # it also withdraws, so a filed document may be meant
            found = file_names.only(db, site, submission)
        elif approve or decline:
            found = file_names.to_change(
                db, site, submission, lambda one: bool(reviewing.approval_of(db, site, one.id))
            )
        else:
            found = file_names.to_change(db, site, submission, file_names.is_open)
        repeats = [] if retry or decline else held_repeats.of(db, site, found)
        if retry:
            reviewing.retry(db, site, found)
            deployment.record(db, site, "case.retried", found, by=by, why=why)
            said = "It will be read again."
        elif decline:
            reviewing.decline(db, site, found, command_actor(by), why)
            said = "Declined. It stands as it did."
        else:
            standing = submissions.get(db, site, found)
            parts = (one.partition(":") for one in awbs or ())
            filings = tuple(
                Filing(typed.number(awb, owner), pages_in(pages, standing.pages or 0)) for awb, _, pages in parts
            )
            ruling = ManualDecision(standing.version, filings, why)
            try:
                outcome = (
                    reviewing.approve(db, site, found, command_actor(by))
                    if approve
                    else reviewing.decide(db, site, found, ruling, command_actor(by))
                )
            except reviewing.NeedsReason as lack:
                raise Refused(f"{lack} Give it with --why.") from None
            if isinstance(outcome, reviewing.Approval):
                said = f"It needs a second person, who runs: awbflow decide {found} --approve{site_options(site, out)}"
            else:
                filed = (f"{one.awb} ({explanation_words.page_numbers(one.pages)})" for one in outcome.outcome.filings)
                said = (
                    f"Filed under {', '.join(filed)}." if outcome.outcome.filings else "Rejected. It is filed nowhere."
                )
        warnings = held_repeats.warnings(db, repeats)
    print(said)
    for warning in warnings:
        print(f"awbflow: warning: {warning}", file=sys.stderr)
    if out and not decline:
        print("Unless awbflow serve is running on this folder, the next awbflow run or serve takes it from there.")
