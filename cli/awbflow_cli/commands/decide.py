"""`awbflow decide`: settles, rejects, retries or approves a case by hand."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from awbflow.decisions import manual_review
from awbflow.domain.decisions import Disposition
from awbflow.domain.dispositions import open_pages, pages_of
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Status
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
            "--awb",
            metavar="AWB[:PAGES]",
            help="File the open pages under this number, or with none open refile it. To name pages: 7946…:1-3.",
        ),
    ] = None,
    accept: Annotated[bool, typer.Option("--accept", help="File the open pages as is proposed.")] = False,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="PAGES", help="Leave out pages, such as a fax cover: 1-3,7 or open.")
    ] = None,
    keep_unprinted: Annotated[
        list[str] | None, typer.Option(metavar="PAGES", help="Keep pages without an AWB, and do not print them.")
    ] = None,
    whole_file: Annotated[
        bool,
        typer.Option("--whole-file", help="Let --reject, or an --awb without pages, take a case's filed pages too."),
    ] = False,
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
    if bool(awbs or accept or leave_out or keep_unprinted) + reject + retry + approve + decline != 1:
        raise Refused(
            "Give one of --reject, --retry, --approve and --decline, or else any of --awb, --accept, --leave-out and"
            " --keep-unprinted."
        )
    if whole_file and not (reject or awbs):
        raise Refused("Give --whole-file only with --reject or --awb.")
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
            filings = review.parse_filings(owner, standing, awbs or ())
            unfiled = (review.parse_pages(db, standing, typed or ()) for typed in (leave_out, keep_unprinted))
            left_out, not_printed = unfiled
            ruling = ManualDecision(standing.version, filings, why, left_out, not_printed, accept, whole_file)
            try:
                if approve:
                    decided = review.approve(db, site, found, actor)
                else:
                    decided = review.decide(db, owner, found, ruling, actor)
            except manual_review.NeedsReason as lack:
                raise Refused(f"{lack} Give it with --why.") from None
            except manual_review.PartlyFiled as doubt:
                raise Refused(f"{doubt} Add --whole-file for that, or else give --leave-out open.") from None
            said, warnings = " ".join(_in_words(decided)), decided.warnings
            if decided.awaits_approval:
                said = f"It needs a second person, who runs: awbflow decide {found} --approve{site_options(site, out)}"
    print(said)
    for warning in warnings:
        print(f"awbflow: warning: {warning}", file=sys.stderr)
    if out and not decline:
        print("Unless awbflow serve is running on this folder, the next awbflow run or serve takes it from there.")


def _in_words(decided: review.Decided) -> Iterator[str]:
    ruling, documents = decided.ruling, decided.outcome.documents
    if decided.outcome.status is Status.REJECTED:
        yield "Rejected. It is filed nowhere."
        return
    if filed := ", ".join(f"{one.awb} ({numbered('page', one.pages)})" for one in ruling.filings):
        yield f"Filed under {filed}."
    others = {
        "Left out": ruling.left_out,
        "Kept without printing": ruling.not_printed,
        "Filed as before": sorted(set(pages_of(documents, Disposition.FILED)) - ruling.fates.keys()),
        "Still open": open_pages(documents),
    }
    yield from (f"{words}: {numbered('page', pages)}." for words, pages in others.items() if pages)
