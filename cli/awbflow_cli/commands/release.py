"""`awbflow release`: prints repeats, blank pages or old covers after all."""

from collections.abc import Collection
from typing import Annotated

import typer

from awbflow.decisions import results
from awbflow.decisions.results import Result
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.wording import numbered
from awbflow.operations import duplicates
from awbflow.submissions import store as submissions
from awbflow_admin import deployment
from awbflow_admin.actor import command_actor
from awbflow_cli import submission_lookup
from awbflow_cli.options import By, OutDir, SiteName, Submission


def release(
    submission: Submission,
    pages: Annotated[
        list[int] | None, typer.Option("--page", min=1, help="Only this page, counted from 1. Give each wanted.")
    ] = None,
    by: By = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Print pages that were held back. Without --page: the repeats, or if there are none the blank pages."""
    with deployment.transaction(out) as db:
        # A repeat often has its original's name.
        found = results.one(
            db, site, submission_lookup.to_change(db, site, submission, lambda one: bool(_held_back(one, pages)))
        )
        assert found
        released = duplicates.release(db, submissions.get(db, site, found.id), pages or None, command_actor(by)).pages
    if earlier := sorted(set(released) - _held_back(found, released)):
        print(f"Released before, and not batched twice: {numbered('page', earlier)}.")
    if fresh := [page for page in released if page not in earlier]:
        print(f"Released for the next batch: {numbered('page', fresh)}.")
        if out:
            print("Unless awbflow serve is running on this folder, the next awbflow run or serve builds that batch.")


def _held_back(result: Result, pages: Collection[int] | None) -> set[int]:
    """Those of these pages that are not printed, or without any the repeats."""
    if not pages:
        return set(result.duplicate_pages)
    return {*result.duplicate_pages, *result.blank_pages, *result.left_out_pages}.intersection(pages)
