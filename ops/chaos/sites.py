"""The world around the product: each site's folders, key and webhook receiver."""

from dataclasses import dataclass
from pathlib import Path

from devstack.receiver import Message, Receiver
from ops.chaos.fleet import Fleet
from ops.chaos.records import Decision, WebhookMessage


@dataclass(frozen=True)
class Site:
    name: str
    inbox: Path
    out: Path
    key: str
    receiver: Receiver
    """It acts on every message, so one that is sent twice shows."""
    can_be_asked: bool
    """Whether its webhook has a look-up. If not, a person settles what is unknown."""

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    def notices(self) -> list[WebhookMessage]:
        return [self._notice(message) for message in list(self.receiver.ledger)]

    def _notice(self, message: Message) -> WebhookMessage:
        data = message.data
        if message.type == "batch.built":
            return WebhookMessage(self.name, data["name"])
        awbs = tuple(filing["awb"] for filing in data["filings"])
        return WebhookMessage(
            self.name, data["submission_id"], Decision(data["version"], data["status"], data["reason"], awbs)
        )


def create(fleet: Fleet, root: Path, name: str, numbers: list[str], receiver: Receiver, can_be_asked: bool) -> Site:
    inbox, out, awbs, secret = (root / name / part for part in ("inbox", "out", "awbs.csv", "webhook.secret"))
    (inbox / "URGENT").mkdir(parents=True)
    out.mkdir()
    awbs.write_text("\n".join(["AWB", *numbers]), encoding="ascii")
    secret.write_text(receiver.secret, encoding="ascii")
    look_up = ["--lookup-url", receiver.lookup_url] if can_be_asked else []
    fleet.command("sites", "create", name, "--folder", out, "--inbox", inbox)
    fleet.command("awbs", "import", awbs, "--site", name)
    fleet.command("targets", "webhook", "hook", receiver.url, "--secret", f"file:{secret}", *look_up, "--site", name)
    return Site(name, inbox, out, fleet.command("keys", "create", "--site", name).strip(), receiver, can_be_asked)
