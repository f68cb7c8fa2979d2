"""Gives a webhook the methods of every other target."""

from datetime import timedelta

from awbflow.domain.actions import Kind
from awbflow.domain.targets import WebhookTarget
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow_outbox.targets.adapters import Adapter
from awbflow_outbox.targets.attempt import Attempt
from awbflow_outbox.targets.webhook import Webhook


class WebhookAdapter(Adapter):
    sends = Kind.POST

    def __init__(self, target: WebhookTarget, ports: Ports, settings: Settings) -> None:
        self._webhook = Webhook(target, ports.home, timedelta(seconds=settings.delivery_timeout_seconds))

    def send(self, attempt: Attempt) -> str:
        return self._webhook.post(attempt)
