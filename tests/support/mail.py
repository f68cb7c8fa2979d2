from msgspec.structs import replace

from awbflow.db import tables
from awbflow.domain.limits import Limits
from awbflow.operations.intake import Intake
from awbflow.sites import store as sites
from awbflow_ingress.mail.credentials import Credentials
from awbflow_ingress.mail.folder import Folder
from awbflow_ingress.mail.login import logged_in
from awbflow_ingress.mail.poll import MailboxPoll
from tests.support.basics import rows
from tests.support.containers import eml

SECRETS = {"password": "env:MAIL_PASSWORD"}


def mails(*names):
    return [eml(("a.pdf", name.encode()), subject=name) for name in names]


def visit(ports, channel, go_on=lambda: None, **limits):
    with logged_in(channel, Credentials(SECRETS, ports.home), 30) as client:
        MailboxPoll(Intake(ports, Limits(**limits)), "yyz", "docs", channel, Folder(client, channel), go_on).run()


def configure(ports, channel, site="yyz", **changes):
    with ports.database.transaction() as db:
        sites.change(db, replace(sites.get(db, site), channels={"docs": channel}, secrets=SECRETS, **changes))


def taken(ports):
    return rows(ports, tables.submissions)


def subjects(ports):
    return [row.name.removesuffix(".eml") for row in taken(ports)]


def stored(ports, row):
    with ports.objects.open(row.original) as original:
        return original.read()
