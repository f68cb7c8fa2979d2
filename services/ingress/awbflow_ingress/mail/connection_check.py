"""Tests a mailbox's login and folders, for `mail check`. It takes no message."""

from pathlib import Path

from awbflow_ingress.mail.credentials import Credentials
from awbflow_ingress.mail.errors import Cause, MailboxError
from awbflow_ingress.mail.folder import CommandRefused, Folder, Marking
from awbflow_ingress.mail.login import logged_in
from awbflow_ingress.mail.stage import Mailbox


def check(mailbox: Mailbox, home: Path, seconds: float) -> str:
    """Logs in, and says in words what was found. What is wrong raises MailboxError."""
    channel = mailbox.channel
    with logged_in(channel, Credentials(dict(mailbox.references), home), seconds) as client:
        folder = Folder(client, channel)
        count = len(folder.uids())
        since = f" since {channel.since}" if channel.since else ""
        holds = f"{channel.folder} holds {count} message{'s' * (count != 1)}{since}"
        return f"Logged in as {channel.user}. {holds}. Once stored, a message {_fate(folder, channel.done_folder)}."


def _fate(folder: Folder, done_folder: str | None) -> str:
    if folder.marking is Marking.NONE:
        return "stays unmarked, because the folder is read-only"
    if folder.marking is Marking.FLAG:
        return "is flagged and stays" + (", because the server cannot move it safely" if done_folder else "")
    try:
        return f"moves to {folder.done_folder()}"
    except CommandRefused:
        words = f"The server will not make the folder {done_folder!r}. Choose another with --done-folder, or --keep."
        raise MailboxError(Cause.NO_FOLDER, words) from None
