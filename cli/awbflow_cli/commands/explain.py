import sys

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.options import AsOneJson, SiteName, Submission, Where


def explain(
    submission: Submission,
    as_json: AsOneJson = False,
    site: SiteName = DEFAULT_SITE,
    out: Where = None,
) -> None:
    """List every number seen in a submission, where it was seen, and why it won or lost."""
    from awbflow.db import sites
    from awbflow_cli import deployment, explaining, explanation_words
    from awbflow_cli.tables import json_of

    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        sites.get(db, site)
        newest, *older = explaining.find(db, site, submission)
        found = explaining.explanation_of(db, site, newest)
    if older:
        print(f"awbflow: {len(older) + 1} submissions have that name. This is the newest.", file=sys.stderr)
    words = explanation_words.in_words(found, has_release_key=bool(settings.release_key))
    print(json_of(found) if as_json else "\n".join(words))
