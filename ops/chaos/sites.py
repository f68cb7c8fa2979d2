"""The world around the product: each site's folders, mailbox, key and webhook receiver."""

import imaplib
from dataclasses import dataclass
from pathlib import Path

from devstack.errors import StackError
from devstack.greenmail import GreenMail
from devstack.ports import HOST
from devstack.receiver import Message, Receiver
from ops.chaos.fleet import Fleet
from ops.chaos.records import Decision, WebhookMessage


@dataclass(frozen=True)
class Site:
    name: str
    inbox: Path
    out: Path
    key: str
    imap: GreenMail
    account: str
    receiver: Receiver
    """It acts on every message, so one that is sent twice shows."""
    can_be_asked: bool
    """Whether its webhook has a look-up. If not, a person settles what is unknown."""

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    def receive_mail(self, mail: bytes) -> None:
        with imaplib.IMAP4(HOST, self.imap.port, timeout=60) as client:
            client.login(self.account, self.imap.password)
            if client.append("INBOX", "", "", mail)[0] != "OK":
                raise StackError(f"{self.account} did not take a mail.")

    def notices(self) -> list[WebhookMessage]:
        return [self._notice(message) for message in list(self.receiver.ledger)]

    def _notice(self, message: Message) -> WebhookMessage:
        data = message.data
        if message.type == "batch.built":
            return WebhookMessage(self.name, data["name"])
        awbs = tuple(filing["awb"] for filing in data["filings"])
        verdict = Decision(data["version"], data["status"], data["reason"], awbs, data["by_person"])
        return WebhookMessage(self.name, data["submission_id"], verdict)


def create(
    fleet: Fleet, root: Path, name: str, numbers: list[str], receiver: Receiver, can_be_asked: bool, imap: GreenMail
) -> Site:
    inbox, out, awbs, secret = (root / name / part for part in ("inbox", "out", "awbs.csv", "webhook.secret"))
    (inbox / "URGENT").mkdir(parents=True)
    out.mkdir()
    awbs.write_text("\n".join(["AWB", *numbers]), encoding="ascii")
    secret.write_text(receiver.secret, encoding="ascii")
    (password := root / name / "mail.secret").write_text(imap.password, encoding="ascii")
    look_up = ["--lookup-url", receiver.lookup_url] if can_be_asked else []
    fleet.command("sites", "create", name, "--folder", out, "--inbox", inbox)
    fleet.command("awbs", "import", awbs, "--site", name)
    fleet.command("targets", "webhook", "hook", receiver.url, "--secret", f"file:{secret}", *look_up, "--site", name)
    server = "--host", HOST, "--port", str(imap.port), "--security", "none"
    login = "--user", (account := imap.new_account()), "--password", f"file:{password}"
    fleet.command("mail", "add", "docs", *server, *login, "--site", name)
    key = fleet.command("keys", "create", "--scope=submit", "--scope=read", "--scope=manage", "--site", name).strip()
    return Site(name, inbox, out, key, imap, account, receiver, can_be_asked)
