"""`awbflow explain`: says why a submission was decided as it was."""

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.options import AsOneJson, OutDir, SiteName, Submission


def explain(
    submission: Submission,
    as_json: AsOneJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """List every number seen in a submission, where it was seen, and why it won or lost."""
    from awbflow_cli import deployment, explaining, explanation_words, file_names
    from awbflow_cli.tables import json_of

    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        found = explaining.explanation_of(db, site, file_names.to_show(db, site, submission))
    words = explanation_words.in_words(found, has_release_key=bool(settings.release_key))
    print(json_of(found) if as_json else "\n".join(words))
