"""`awbflow lineage`: lists all that came from a submission."""

from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Status
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.retention import descendants
from awbflow.submissions import families
from awbflow_admin import deployment
from awbflow_cli import submission_lookup
from awbflow_cli.options import AsOneJson, OutDir, SiteName, Submission
from awbflow_cli.output import lineage_text
from awbflow_cli.output.tables import json_of


def lineage(
    submission: Submission,
    as_json: AsOneJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """List all that came from a submission: its members, derivatives and batches, and where copies went."""
    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        ids = [submission_lookup.to_show(db, site, submission)]
        family = families.with_containers_and_members(families.of(db, site, ids), ids)
        if not (line := [one for one in family if one.status != Status.ERASED]):
            raise Refused("It has been erased, with all that came from it.")
        found = descendants.of(db, site, line)
    print(json_of(found) if as_json else "\n".join(lineage_text.of_lineage(found)))
