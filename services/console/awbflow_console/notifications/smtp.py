"""Sends an email through the site's SMTP server."""

import smtplib
import socket
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from pathlib import Path

from awbflow.domain.errors import Unavailable
from awbflow.domain.mail import Security
from awbflow.domain.notifications import Smtp
from awbflow.infra.secrets import secret_at
from awbflow.infra.tls import tls_context

_SECONDS = 30  # for each step, so that a whole mail stays within its lease


def send(letter: EmailMessage, server: Smtp, home: Path) -> None:
    """Sends an email, or raises Unavailable, in words that name no recipient and so may be logged."""
    password = secret_at(server.password, home) if server.password else ""
    if not password.isascii():
        raise Unavailable("The mail server's password must be in ASCII.")
    trust = None if server.security is Security.NONE else tls_context(server.ca_file)
    name = socket.gethostname()  # smtplib would ask DNS for a name
    try:
        if server.security is Security.TLS:
            client: smtplib.SMTP = smtplib.SMTP_SSL(server.host, server.port, name, timeout=_SECONDS, context=trust)
        else:
            client = smtplib.SMTP(server.host, server.port, name, _SECONDS)
        with closing(client):
            if server.security is Security.STARTTLS:
                client.starttls(context=trust)
            if server.user:
                client.login(server.user, password)
            client.send_message(letter)
            with suppress(OSError):  # it has been taken
                client.quit()
    except OSError as error:  # smtplib's are too
        raise Unavailable(f"The mail server {server.host}:{server.port} {_fault(error)}.") from None


def _fault(error: OSError) -> str:
    """Describes an SMTP error. The server's own words are left out, since they may quote an address or the password."""
    match error:
        case ssl.SSLCertVerificationError():
            why = error.verify_message.rstrip(".")
            return f"has a certificate that is not trusted ({why}). If your own authority issued it, give --ca-file"
        case ssl.SSLError():
            return f"failed at TLS ({error.reason}). Port 465 takes --security tls, and 587 starttls"
        case smtplib.SMTPNotSupportedError():
            return "does not offer STARTTLS" if "STARTTLS" in str(error) else "takes no login here. Check --security"
        case smtplib.SMTPRecipientsRefused():
            return f"refused the recipient with {next(iter(error.recipients.values()))[0]}"
        case smtplib.SMTPResponseException():
            refused = {smtplib.SMTPAuthenticationError: "login", smtplib.SMTPSenderRefused: "sender"}
            return f"refused the {refused.get(type(error), 'mail')} with {error.smtp_code}"
        case smtplib.SMTPException() | TimeoutError():
            return "hung up, did not answer, or has no way of logging in that fits. Check the port and --security"
    return f"cannot be reached: {error.strerror}"
