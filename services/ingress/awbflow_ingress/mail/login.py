"""Connects to an IMAP server over TLS or STARTTLS, and logs in by password or OAuth2."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from awbflow.domain.errors import Unavailable
from awbflow.domain.mail import MailChannel, OAuthLogin, Security
from awbflow.infra.tls import tls_context
from awbflow_ingress.mail.credentials import Credentials
from awbflow_ingress.mail.errors import Cause, MailboxError

_ATOM = re.compile(r"[\w.@+/=-]+", re.ASCII)


@contextmanager
def logged_in(channel: MailChannel, credentials: Credentials, seconds: float) -> Iterator[IMAPClient]:
    """A logged-in client. Whatever the server or the network does wrong within the block raises MailboxError."""
    with _as_mailbox_errors(channel, seconds):
        try:
            trust = tls_context(channel.ca_file)
        except Unavailable as fault:
            raise MailboxError(Cause.TLS_FAILED, str(fault)) from None
        client = IMAPClient(
            channel.host, channel.port, ssl=channel.security is Security.TLS, ssl_context=trust, timeout=seconds
        )
        try:
            if channel.security is Security.STARTTLS:
                if not client.has_capability("STARTTLS"):
                    raise MailboxError(Cause.TLS_FAILED, f"{channel.host} does not offer STARTTLS. Try --security tls.")
                client.starttls(trust)
            if isinstance(channel.login, OAuthLogin):
                _log_in_by_token(client, channel, channel.login, credentials, seconds)
            else:
                _log_in_by_password(client, channel.user, credentials.secret(channel.login.password))
            yield client
            with suppress(IMAPClientError, OSError):
                client.logout()
        finally:
            with suppress(OSError):
                client.shutdown()


def _log_in_by_password(client: IMAPClient, user: str, password: str) -> None:
    try:
        if _ATOM.fullmatch(user) and password.isascii():
            client.login(user, password)
        else:  # LOGIN would need them quoted, and has no room for other alphabets
            client.plain_login(user, password)
    except LoginError:  # the server's words are left out, because some quote the command
        raise MailboxError(
            Cause.LOGIN_REFUSED,
            f"The server refused the password of {user}. Microsoft 365 takes only OAuth2, and Gmail an app password.",
        ) from None


def _log_in_by_token(
    client: IMAPClient, channel: MailChannel, login: OAuthLogin, credentials: Credentials, seconds: float
) -> None:
    trust = ssl.create_default_context()
    if channel.ca_file:  # beside the public ones: the token service is seldom the mail server's owner
        trust.load_verify_locations(channel.ca_file)
    for _ in range(2 if credentials.has_token else 1):  # a kept token may have been revoked
        try:
            client.oauth2_login(channel.user, credentials.token(login, trust, seconds))
            return
        except LoginError:
            credentials.forget_token()
    raise MailboxError(
        Cause.LOGIN_REFUSED,
        f"A token was issued, but the server refused it for {channel.user}. Check that IMAP is on for that mailbox,"
        " and that the application has been given access to it.",
    )


@contextmanager
def _as_mailbox_errors(channel: MailChannel, seconds: float) -> Iterator[None]:
    server = f"{channel.host}:{channel.port}"
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        why = error.verify_message.rstrip(".")
        words = f"The certificate of {server} is not trusted: {why}. If your own authority issued it, give --ca-file."
        raise MailboxError(Cause.TLS_FAILED, words) from None
    except ssl.SSLError as error:
        words = f"TLS with {server} failed ({error.reason}). Port 993 takes --security tls, and 143 starttls."
        raise MailboxError(Cause.TLS_FAILED, words) from None
    except socket.gaierror:
        raise MailboxError(Cause.UNREACHABLE, f"The name {channel.host} cannot be found.") from None
    except TimeoutError:
        words = f"{server} did not answer within {seconds:g} seconds. Check the port, --security and any firewall."
        raise MailboxError(Cause.UNREACHABLE, words) from None
    except OSError as error:
        raise MailboxError(Cause.UNREACHABLE, f"Cannot reach {server}: {error.strerror}.") from None
    except IMAPClientAbortError:
        raise MailboxError(Cause.UNREACHABLE, f"{server} hung up, or does not speak IMAP.") from None
    except IMAPClientError as error:
        raise MailboxError(Cause.SERVER_ERROR, f"{server} answered with an error: {ascii(str(error))[:200]}") from None
