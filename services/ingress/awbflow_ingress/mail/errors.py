"""Mailbox errors and their causes."""

from enum import StrEnum


class Cause(StrEnum):
    NO_SECRET = "no_secret"
    UNREACHABLE = "unreachable"
    TLS_FAILED = "tls_failed"
    NO_TOKEN = "no_token"
    LOGIN_REFUSED = "login_refused"
    NO_FOLDER = "no_folder"
    SERVER_ERROR = "server_error"
    MESSAGE_STUCK = "message_stuck"
    CANNOT_STORE = "cannot_store"
    UNFORESEEN = "unforeseen"


class MailboxError(Exception):
    """A mailbox failed. The cause is for logs. The words are for `mail check`, and may name users but no secret."""

    def __init__(self, cause: Cause, words: str) -> None:
        super().__init__(words)
        self.cause = cause
