"""The warning for whoever refiles or withdraws a file whose pages others repeat."""

from sqlalchemy import Connection

from awbflow.db import screenings, submissions
from awbflow.db.submissions import Submission

_MOST = 10
_WARNING = (
    "Pages of submission {} are held back as repeats of this one. They are screened again when it changes, and may be"
    " printed in its place, under the old number. If that number is wrong for them too, refile or withdraw that file."
)


def of(db: Connection, site: str, submission_id: str) -> list[Submission]:
    """Ask before the decision, which ends their standing as its repeats."""
    return [submissions.get(db, site, one) for one in screenings.held_for(db, submission_id, _MOST)]


def warnings(db: Connection, repeats: list[Submission]) -> list[str]:
    """After the decision. A copy that it has taken along needs none."""
    return [_WARNING.format(one.id) for one in repeats if submissions.get(db, one.site, one.id).version == one.version]
