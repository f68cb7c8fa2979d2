"""A stand-in for paperless-ngx, modelled on its documentation and source. It shares no code with the client."""

from devstack.paperless.exchange import PROXY_404, Reply, Request
from devstack.paperless.library import OTHER_USER, TOKEN_USER, Access, Document
from devstack.paperless.server import Fault, Paperless
from devstack.paperless.workflow import Webhook

__all__ = [
    "OTHER_USER", "PROXY_404", "TOKEN_USER", "Access", "Document", "Fault", "Paperless", "Reply", "Request", "Webhook",
]  # fmt: skip
