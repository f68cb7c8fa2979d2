"""Composes the notification emails."""

from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import format_datetime

from awbflow.domain.ids import derived_id, now
from awbflow.domain.sites import Site
from awbflow.domain.wording import counted
from awbflow_console.notifications.digests import MOST_NAMED, Case, Cause, Digest


def for_digests(digests: Sequence[Digest], site: Site, recipient: str) -> EmailMessage:
    """One email for a recipient's waiting digests, however many an outage has piled up."""
    counts = {cause: sum(one.counts[cause] for one in digests) for cause in Cause}
    total, named = sum(counts.values()), sorted((case for one in digests for case in one.cases), key=lambda c: c.rank)
    need = "1 case needs" if total == 1 else f"{total:,} cases need"
    kinds = ", ".join(f"{count:,} {cause}" for cause, count in counts.items() if count)
    parts = [f"{need} attention at {site.name}: {kinds}.", *(_lines(one, site) for one in named[:MOST_NAMED])]
    if total > MOST_NAMED:
        parts.append(f"And {total - MOST_NAMED:,} more.")
    return _message(digests, site, recipient, f"{need} attention ({kinds})", parts)


def for_test(digest: Digest, site: Site, recipient: str) -> EmailMessage:
    words = f"This is a test. Overdue, escalated and quarantined cases at {site.name} will be sent to you like this."
    return _message([digest], site, recipient, "a test of notifications", [words])


def _lines(case: Case, site: Site) -> str:
    kind = f"Urgent and {case.cause}" if case.urgent else case.cause.capitalize()
    filed = f", with {counted(case.filed_pages, 'page')} filed" if case.filed_pages else ""
    return f"{kind}, open since {site.local(case.opened_at):%d %b %H:%M %Z}{filed}: {case.reason.in_words}.\n{case.url}"


def _message(digests: Sequence[Digest], site: Site, recipient: str, subject: str, parts: list[str]) -> EmailMessage:
    """Builds the email. The same digests give the same Message-ID, by which a mailbox can drop a second copy."""
    assert site.notifying.smtp
    letter, sender = EmailMessage(), site.notifying.smtp.sender
    letter["From"], letter["To"], letter["Date"] = f"awbflow <{sender}>", recipient, format_datetime(now())
    letter["Subject"] = f"awbflow {site.name}: {subject}"
    letter["Message-ID"] = f"<{derived_id(recipient, *(one.id for one in digests))}@{sender.rpartition('@')[2]}>"
    letter["Auto-Submitted"], letter["X-Auto-Response-Suppress"] = "auto-generated", "All"
    letter.set_content("\n\n".join([*parts, f"The queue:\n{digests[-1].url}"]), cte="quoted-printable")
    return letter
