"""`awbflow notifications`: set, show and test notifications to supervisors."""

import re
from typing import Annotated

import typer
from msgspec.structs import replace

from awbflow.actions import enqueue
from awbflow.domain.addresses import is_loopback
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.mail import Security
from awbflow.domain.notifications import Smtp
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.domain.targets import Feed
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.actor import warn
from awbflow_admin.site_edits import secret_reference, with_ca_file, with_given
from awbflow_cli.options import CaFile, OutDir, SiteName, minutes_option, secret_option, site_options

app = typer.Typer(name="notifications", help="Telling supervisors of overdue, escalated and quarantined cases.")

_PORTS = {Security.STARTTLS: 587, Security.TLS: 465, Security.NONE: 25}


@app.command("set")
def set_notifications(
    to: Annotated[
        list[str] | None,
        typer.Option("--recipient", metavar="ADDRESS", help='Whom to mail. Give each wanted, or "" for nobody.'),
    ] = None,
    overdue_minutes: Annotated[int | None, minutes_option("How long a case may wait. Default: 60.")] = None,
    urgent_overdue_minutes: Annotated[int | None, minutes_option("How long an urgent one may. Default: 10.")] = None,
    digest_minutes: Annotated[int | None, minutes_option("The least time between two digests. Default: 10.")] = None,
    host: Annotated[str | None, typer.Option(metavar="NAME", help="The SMTP server.")] = None,
    sender: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Whom mail is from.")] = None,
    security: Annotated[
        Security | None,
        typer.Option(
            case_sensitive=False, help="How to connect. Default: starttls, tls at port 465, none on loopback."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The server's port. Default: 587, 465 or 25, by --security.")
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help='To log in as, or "" for no login.')] = None,
    password: Annotated[str | None, secret_option("the password")] = None,
    ca_file: CaFile = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Say who is told, and when. An option that is not given changes nothing."""
    from awbflow_console.notifications import mail_queue

    recipients = None if to is None else tuple(dict.fromkeys(re.findall(r"[^,;\s]+", " ".join(to))))
    with deployment.editing(out, site, create=True) as (db, old):
        server = old.notifying.smtp
        if any(one is not None for one in (host, sender, security, port, user, password, ca_file)):
            server = with_ca_file(_with_login(_server(server, host, sender, security, port), user, password), ca_file)
        rules = with_given(
            old.notifying, overdue_minutes=overdue_minutes, urgent_overdue_minutes=urgent_overdue_minutes
        )
        new = replace(old, notifying=with_given(rules, to=recipients, smtp=server, digest_minutes=digest_minutes))
        deployment.change_site(db, new, "notifications.set")
        mail_queue.apply_settings(db, new)
    show(site, out)


@app.command()
def show(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show who is told and when, and any mail that could not be sent."""
    from awbflow_console.notifications import mail_queue

    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        owner, queues = sites.get(db, site), mail_queue.queues(db, site)
    rules, server = owner.notifying, owner.notifying.smtp
    login = f", as {server.user} with {server.password}" if server and server.user else ""
    rows = {
        "mail to": ", ".join(rules.to),
        "mail from": server and f"{server.sender}, by {server.host}:{server.port} (security: {server.security}){login}",
        "webhooks": ", ".join(enqueue.webhooks(owner, Feed.CASES)),
        "overdue": f"after {rules.overdue_minutes} minutes, or {rules.urgent_overdue_minutes} if urgent",
        "digests": f"at least {rules.digest_minutes} minutes apart",
        "links to": f"{settings.origin}, unless the console has another AWBFLOW_CONSOLE_URL",
    }
    for label, value in rows.items():
        print(f"{label:11}{value or '(none)'}")
    for queue in queues:
        print(f"Unsent to {queue.recipient}, and next tried at {owner.shown(queue.due_at)}. {queue.trouble or ''}")


@app.command("test")
def try_notifications(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Send a test to each recipient and webhook. Run it where the password is.

    Exits with 1 if a mail is not taken.
    """
    from awbflow_console.notifications import digests, emails, smtp

    with deployment.connect(out) as (ports, settings), ports.database.transaction() as db:
        rules, webhooks = (owner := sites.get(db, site)).notifying, enqueue.webhooks(owner, Feed.CASES)
        if not (rules.to or webhooks):
            raise Refused("Nobody is told yet: see awbflow notifications set, or targets webhook --takes cases.")
        digests.queue_webhooks(db, owner, digest := digests.for_a_test(owner, settings.origin), "cases.test")
        deployment.record(db, site, "notifications.tested", digest.id, recipients=len(rules.to), webhooks=webhooks)
    for name in webhooks:
        print(f"Queued for webhook {name}: see awbflow actions list --all --target {name}{site_options(site, out)}")
    has_failed = False
    for recipient in rules.to:
        assert rules.smtp
        try:
            smtp.send(emails.for_test(digest, owner, recipient), rules.smtp, ports.home)
            print(f"The server took the mail for {recipient}.")
        except Unavailable as trouble:
            warn(f"not sent to {recipient}. {trouble}")
            has_failed = True
    raise typer.Exit(has_failed)


def _server(
    old: Smtp | None, host: str | None, sender: str | None, security: Security | None, port: int | None
) -> Smtp:
    """Applies the SMTP options. A new host starts from the defaults, so it inherits no lack of TLS and no password."""
    if old and host in (None, old.host):
        if security and old.port == _PORTS[old.security]:
            port = port or _PORTS[security]
        security = security or (Security.TLS if port == _PORTS[Security.TLS] else None)
        return with_given(old, sender=sender, security=security, port=port)
    if not (host and (sender := sender or (old.sender if old else None))):
        raise Refused("Mail needs a server: give --host and --sender.")
    usual = Security.TLS if port == _PORTS[Security.TLS] else Security.NONE if is_loopback(host) else Security.STARTTLS
    return Smtp(host, port or _PORTS[security or usual], security or usual, sender)


def _with_login(server: Smtp, user: str | None, password: str | None) -> Smtp:
    reference = None if password is None else secret_reference(password, "--password", "password")
    if user == "":
        return replace(server, user=None, password=None)
    return with_given(server, user=user, password=reference)
