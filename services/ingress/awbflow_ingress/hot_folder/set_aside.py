"""A hot folder's SET_ASIDE, where files lie that could not be stored. Retrying such a case fetches its file again."""

from collections.abc import Iterable
from contextlib import suppress
from glob import escape
from pathlib import Path, PurePath

from awbflow.decisions import case_retries
from awbflow.operations.intake import Intake, Unreadable
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow_ingress.hot_folder.layout import SET_ASIDE, InboxFile

_NOTE = ".why.txt"


def move(inbox: Path, file: InboxFile, why: str) -> None:
    """Moves a claimed file to SET_ASIDE, under a unique name and beside a note that says why."""
    start, end = _around_mark(file.path)
    aside = inbox / SET_ASIDE / f"{start}{file.mark}{end}"
    aside.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError), Path(f"{aside}{_NOTE}").open("x", encoding="utf-8") as text:
        text.write(f"This file was set aside because {why}.\n")
    with suppress(FileNotFoundError):
        file.path.rename(aside)
        file.path.parent.rmdir()


def fetch(inbox: Path, intake: Intake, site: str, submission_ids: Iterable[str]) -> None:
    """Stores each case's file and removes it from SET_ASIDE. A case whose file has gone stays as it is."""
    database = intake.ports.database
    for submission_id in submission_ids:
        with database.reading() as db:
            submission = submissions.get(db, site, submission_id)
            twins = submissions.unstored(db, site, submission.size)
        with suppress(Unreadable, FileNotFoundError):
            if (path := _find(inbox, submission, twins)) and intake.supply(submission, path):
                path.unlink()
                Path(f"{path}{_NOTE}").unlink()
        with database.transaction() as db:
            case_retries.forget(db, submission_id)


def _around_mark(name: PurePath) -> tuple[str, str]:
    return f"{name.stem[:40]} (", f"){name.suffix[:12]}"


def _find(inbox: Path, submission: Submission, of_its_size: list[Submission]) -> Path | None:
    """Its file, by name and size. None if that may be the file of a case whose full name or folder is another."""
    start, end = _around_mark(PurePath(submission.name))
    twins = (one for one in of_its_size if _around_mark(PurePath(one.name)) == (start, end))
    if any((one.name, one.context) != (submission.name, submission.context) for one in twins):
        return None
    alike = (inbox / SET_ASIDE).glob(f"{escape(start)}{'?' * 8}{escape(end)}")
    return next((path for path in alike if not path.is_symlink() and path.stat().st_size == submission.size), None)
