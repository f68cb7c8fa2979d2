import socket

import pytest
from imapclient import IMAPClient

from awbflow.domain.mail import MailChannel, PasswordLogin, Security
from devstack.greenmail import GreenMail
from devstack.ports import HOST
from tests.support.mail_servers import Front, TokenService, certificate, serving


@pytest.fixture(scope="package")
def greenmail():
    with GreenMail.running() as server:
        yield server


@pytest.fixture(scope="package")
def authority(greenmail, tmp_path_factory):
    """A CA file, and the server's side of TLS."""
    return certificate(greenmail.programs.bin / "openssl", tmp_path_factory.mktemp("tls"))


@pytest.fixture
def front(greenmail):
    with serving(Front(greenmail.port)) as server:
        yield server


@pytest.fixture
def tokens(greenmail):
    with serving(TokenService(greenmail.password)) as server:
        yield server


@pytest.fixture
def silent():
    """The port of a server that takes connections and never speaks."""
    with socket.create_server((HOST, 0)) as listener:
        yield listener.getsockname()[1]


class Account:
    """A mailbox as its clerk sees it."""

    def __init__(self, clerk, user, port):
        self.clerk, self.user, self.port = clerk, user, port

    def channel(self, **changes):
        usual = {"host": HOST, "port": self.port, "user": self.user, "security": Security.NONE}
        return MailChannel(**usual | {"login": PasswordLogin("password")} | changes)

    def deliver(self, *messages, folder="INBOX", **options):
        for message in messages:
            self.clerk.append(folder, message, **options)

    def flags(self, folder="INBOX"):
        """Of each message there."""
        if not self.clerk.folder_exists(folder):
            return []
        self.clerk.select_folder(folder, readonly=True)
        return [set(flags) - {b"\\Recent"} for flags in self.clerk.get_flags(self.clerk.search()).values()]


@pytest.fixture
def account(greenmail, front, monkeypatch):
    monkeypatch.setenv("MAIL_PASSWORD", greenmail.password)
    with IMAPClient(HOST, greenmail.port, ssl=False) as clerk:
        clerk.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        clerk.login(user := greenmail.new_account(), greenmail.password)
        yield Account(clerk, user, front.port)
