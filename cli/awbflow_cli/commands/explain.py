"""`awbflow explain`: says why a submission was decided as it was."""

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_admin import deployment
from awbflow_cli import submission_lookup
from awbflow_cli.options import AsOneJson, OutDir, SiteName, Submission
from awbflow_cli.output.tables import json_of


def explain(
    submission: Submission,
    as_json: AsOneJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """List every number seen in a submission, where it was seen, and why it won or lost."""
    from awbflow_admin import explanations
    from awbflow_cli.output import explanation_text

    with deployment.connect(out) as (ports, settings):
        with ports.database.reading() as db:
            submission_id = submission_lookup.to_show(db, site, submission)
        found = explanations.explanation_of(ports, site, submission_id)
    words = explanation_text.in_words(found, has_release_key=bool(settings.release_key))
    print(json_of(found) if as_json else "\n".join(words))
