"""`awbflow mail`: add, remove, list and check IMAP mailboxes, and show a mail's text."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec.structs import replace

from awbflow.domain.errors import Refused
from awbflow.domain.mail import DONE_FOLDER, MailChannel, MailRules, OAuthLogin, PasswordLogin, Security
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.site_edits import secret_reference, without_channel
from awbflow_cli import submission_lookup
from awbflow_cli.options import AnySite, AsJson, OfShipment, OfSubmission, OutDir, SiteName, site_options
from awbflow_cli.output.tables import print_fields, print_json_lines, print_listing
from awbflow_ingress.mail.providers import PRESETS, Provider

app = typer.Typer(name="mail", help="Mailboxes to take paperwork from. A change takes effect without a restart.")

_SERVER, _LOGIN, _MESSAGES = "Server", "Login", "Messages"
_KEPT = "kept: file:PATH or env:VARIABLE."
_USUAL_PORTS = {Security.TLS: 993, Security.STARTTLS: 143, Security.NONE: 143}


def _option(panel: str, metavar: str | None, words: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=words, rich_help_panel=panel, **more)


Name = Annotated[str, typer.Argument(metavar="NAME", help="What you call it: lower-case letters, digits and hyphens.")]
Text = str | None
Texts = list[str] | None


@app.command()
def add(
    name: Name,
    user: Annotated[str, _option(_LOGIN, "ADDRESS", "The mailbox's address or user name.")],
    provider: Annotated[Provider | None, _option(_SERVER, None, "Fills in the host, token URL and scope.")] = None,
    host: Annotated[Text, _option(_SERVER, "NAME", "The IMAP server.")] = None,
    port: Annotated[int | None, _option(_SERVER, "N", "Default: 993 for tls, else 143.", min=1, max=65535)] = None,
    security: Annotated[Security, _option(_SERVER, None, "none is only for a server on this machine.")] = Security.TLS,
    ca_file: Annotated[Path | None, _option(_SERVER, "PEM", "Your own certificate authority.")] = None,
    password: Annotated[Text, _option(_LOGIN, "REF", f"Where the password is {_KEPT}")] = None,
    tenant: Annotated[Text, _option(_LOGIN, "ID", "The Microsoft 365 tenant.")] = None,
    client_id: Annotated[Text, _option(_LOGIN, "ID", "The OAuth2 application.")] = None,
    client_secret: Annotated[Text, _option(_LOGIN, "REF", f"Where the application's secret is {_KEPT}")] = None,
    refresh_token: Annotated[Text, _option(_LOGIN, "REF", f"Where any refresh token is {_KEPT}")] = None,
    token_url: Annotated[Text, _option(_LOGIN, "URL", "The OAuth2 token endpoint.")] = None,
    scope: Annotated[Text, _option(_LOGIN, "TEXT", "The OAuth2 scope to ask for.")] = None,
    folder: Annotated[str, _option(_MESSAGES, "NAME", "The folder to read.")] = "INBOX",
    done_folder: Annotated[str, _option(_MESSAGES, "NAME", "Where a message moves once stored.")] = DONE_FOLDER,
    keep: Annotated[bool, _option(_MESSAGES, None, "Flag messages instead of moving them.", "--keep")] = False,
    since: Annotated[
        datetime | None, _option(_MESSAGES, "YYYY-MM-DD", "Leave mail from before this day.", formats=["%Y-%m-%d"])
    ] = None,
    only_from: Annotated[Texts, _option(_MESSAGES, "SENDER", "Take only this address or @domain. Give each.")] = None,
    urgent_from: Annotated[Texts, _option(_MESSAGES, "SENDER", "An urgent address or @domain. Give each.")] = None,
    urgent_word: Annotated[Texts, _option(_MESSAGES, "WORDS", "Words that make a subject urgent. Give each.")] = None,
    urgent_if_important: Annotated[
        bool, _option(_MESSAGES, None, "Mail sent with high importance is urgent.", "--urgent-if-important")
    ] = False,
    replacing: Annotated[bool, typer.Option("--replace", help="Replace a mailbox of this name.")] = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Add a mailbox. Every message in its folder is taken, read or not, and then moved."""
    from awbflow_ingress.mail import schedule

    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", name):
        raise Refused(f"{name!r} cannot name a mailbox: use up to 40 lower-case letters, digits and hyphens.")
    if name in ("http", "inbox"):
        raise Refused(f"{name!r} is the name of another kind of channel. Choose another, such as docs.")
    if not (host := host or (PRESETS[provider].host if provider else None)):
        raise Refused("Give the mail server with --host, or --provider.")
    given = {"password": password, "client-secret": client_secret, "refresh-token": refresh_token}
    secrets = {f"{name}.{option}": secret_reference(value, f"--{option}") for option, value in given.items() if value}

    login: PasswordLogin | OAuthLogin
    if password and not any((tenant, client_id, client_secret, refresh_token, token_url, scope)):
        login = PasswordLogin(f"{name}.password")
    elif client_id and client_secret and not password:
        if provider is Provider.GMAIL and not refresh_token:
            raise Refused("Gmail needs --refresh-token too.")
        scope = scope or (PRESETS[provider].scope if provider and not refresh_token else None)
        refresh = f"{name}.refresh-token" if refresh_token else None
        login = OAuthLogin(
            token_url or _token_url(provider, tenant), client_id, f"{name}.client-secret", refresh, scope
        )
    else:
        raise Refused("Give either --password, or --client-id and --client-secret.")

    channel = MailChannel(
        host,
        port or _USUAL_PORTS[security],
        user,
        login,
        security,
        ca_file=str(ca_file.absolute()) if ca_file else None,
        folder=folder,
        done_folder=None if keep else done_folder or DONE_FOLDER,
        since=since.date() if since else None,
        rules=MailRules(
            tuple(only_from or ()), tuple(urgent_from or ()), tuple(urgent_word or ()), urgent_if_important
        ),
    )
    channel.check(secrets)
    with deployment.editing(out, site, create=True) as (db, old):
        if name in old.channels and not replacing:
            raise Refused(f"Site {site} has a mailbox {name} already: give --replace to replace it.")
        _refuse_if_read_already(channel, [_without(one, name) if one.name == site else one for one in sites.every(db)])
        old = _without(old, name)
        new = replace(old, channels=old.channels | {name: channel}, secrets=old.secrets | secrets)
        deployment.change_site(db, new, "mailbox.set", name)
        schedule.reset(db, site, name)
    where = site_options(site, out)
    print(f"Site {site} takes mail from {channel.folder} of {user}. To try it: awbflow mail check {name}{where}")


@app.command()
def remove(name: Name, site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Stop reading a mailbox. What has been taken from it stays."""
    from awbflow_ingress.mail import schedule, seen_messages

    with deployment.editing(out, site) as (db, old):
        if name not in old.mailboxes:
            raise Refused(f"Site {site} has no mailbox {name!r}: see awbflow mail list.")
        deployment.change_site(db, _without(old, name), "mailbox.removed", name)
        schedule.reset(db, site, name)
        seen_messages.erase(db, site, name)
    print(f"Site {site} no longer reads mailbox {name}.")


@app.command("list")
def list_mailboxes(as_json: AsJson = False, site: AnySite = None, out: OutDir = None) -> None:
    """List the mailboxes, and how the last visit to each went."""
    from awbflow_ingress.mail import schedule
    from awbflow_ingress.mail.stage import Mailbox

    with deployment.transaction(out) as db:
        chosen, standings = [sites.get(db, site)] if site else sites.every(db), schedule.every(db)
    rows, listed = [], []
    for owner in chosen:
        for mailbox in Mailbox.all_of(owner):
            state, visited_at, channel = "new", None, mailbox.channel
            if (standing := standings.get((owner.name, mailbox.name))) and standing.visited_at:
                state, visited_at = standing.trouble or "ok", standing.visited_at
            state = state if owner.enabled else "disabled"
            visited = f"{owner.local(visited_at):%Y-%m-%dT%H:%M:%S}" if visited_at else "never"
            server = f"{channel.host}:{channel.port}"
            rows.append((mailbox.name, owner.name, state, visited, channel.user, server, channel.folder))
            place = {"user": channel.user, "host": channel.host, "port": channel.port, "folder": channel.folder}
            listed.append({"name": mailbox.name, "site": owner.name, "state": state, "visited_at": visited_at} | place)
    print_listing(listed, ("NAME", "SITE", "STATE", "VISITED", "USER", "SERVER", "FOLDER"), rows, as_json=as_json)


@app.command()
def check(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this mailbox.")] = None,
    site: AnySite = None,
    out: OutDir = None,
) -> None:
    """Log in and say what is wrong. No message is taken. Run it where the secrets are.

    Exits with 1 if anything is.
    """
    from awbflow_ingress.mail import connection_check
    from awbflow_ingress.mail.errors import MailboxError
    from awbflow_ingress.mail.stage import Mailbox

    with deployment.connect(out) as (ports, settings), ports.database.reading() as db:
        chosen = [sites.get(db, site)] if site else sites.every(db)
    mailboxes = [one for owner in chosen for one in Mailbox.all_of(owner) if name in (None, one.name)]
    if not mailboxes:
        raise Refused(f"There is no mailbox {name!r}: see awbflow mail list." if name else "There is no mailbox yet.")
    has_failed = False
    for mailbox in mailboxes:
        try:
            found = f"ok. {connection_check.check(mailbox, ports.home, settings.mail_timeout_seconds)}"
        except MailboxError as trouble:
            found, has_failed = f"{trouble.cause}. {trouble}", True
        print(f"{mailbox.site}/{mailbox.name}: {found}", flush=True)
    raise typer.Exit(has_failed)


@app.command()
def text(
    submission: OfSubmission = None,
    awb: OfShipment = None,
    as_json: AsJson = False,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Show the text of the mails that a file or a shipment's paperwork came in, printed or not."""
    from awbflow.decisions import results
    from awbflow.submissions import mail_texts, shipment_search

    number = shipment_search.whole_number(awb or "")
    if bool(submission) == bool(awb) or (awb and not number):
        raise Refused("Give either --submission, or --awb with a whole number, such as 794627639561.")
    with deployment.connect(out) as (ports, _):
        with ports.database.reading() as db:
            sites.get(db, site)
            if submission:
                ids = [submission_lookup.to_show(db, site, submission)]
            else:
                found = results.in_order(db, site, awb=number)
                ids = [one.id for one in found if any(filing.awb == number for filing in one.filings)]
        mails = mail_texts.shown_with(ports, site, ids)
    if as_json:
        print_json_lines(mails)
        return
    for one in mails:
        fields = {"From": one.sender, "To": one.to, "Cc": one.cc, "Date": one.date, "Subject": one.subject}
        fields |= {"Submission": one.submission, "Not printed": one.left_out.in_words if one.left_out else ""}
        print_fields({name: value for name, value in fields.items() if value})
        print(f"\n{one.text}\n")
    if not mails:
        print("No mail's text is kept for it.")


def _token_url(provider: Provider | None, tenant: str | None) -> str:
    if provider is None:
        raise Refused("Give the OAuth2 token endpoint with --token-url, or --provider.")
    if provider is Provider.MICROSOFT and not re.fullmatch(r"\w[\w.-]*", tenant or "", re.ASCII):
        raise Refused("Microsoft 365 needs --tenant: the directory's id, or a name such as example.onmicrosoft.com.")
    return PRESETS[provider].token_url.format(tenant=tenant)


def _without(site: Site, name: str) -> Site:
    if (gone := site.mailboxes.get(name)) is None:
        return site
    secrets = {key: reference for key, reference in site.secrets.items() if key not in gone.secrets}
    return replace(without_channel(site, name), secrets=secrets)


def _refuse_if_read_already(new: MailChannel, every: list[Site]) -> None:
    """Refuses a second reader of a mail folder, unless their senders differ: each moves what it takes."""

    def place(channel: MailChannel) -> tuple[object, ...]:
        return channel.host.lower(), channel.port, channel.user.lower(), channel.folder.lower()

    for site in every:
        for name, other in site.mailboxes.items():
            if place(other) == place(new) and new.rules.overlaps(other.rules):
                raise Refused(
                    f"Mailbox {name} of site {site.name} reads that folder already. To share it, give each"
                    " its own senders with --only-from."
                )
