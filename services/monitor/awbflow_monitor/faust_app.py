"""A Faust app that only reads: it has no producer, topics, files or committed offsets of its own."""

import logging
import secrets
import ssl

import faust
from faust.app import base
from faust.transport.drivers import aiokafka
from faust.types import TP

from awbflow.domain.priorities import plain
from awbflow.infra.disk import disk_refusals
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.messages.events import Submitted
from awbflow.infra.settings import ClusterSettings, reveal
from awbflow_monitor.progress import Progress


class ReadOnlyApp(faust.App):
    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False

    def __init__(self, settings: ClusterSettings, progress: Progress, look_seconds: float) -> None:
        super().__init__(
            # A group of its own gets every partition, and never waits for a dead replica's session to end.
            f"{settings.kafka_prefix}.{LIVE}.monitor.{secrets.token_hex(4)}",
            env={},  # or a stray BROKER_URL would override ours
            broker=brokers(settings),
            broker_client_id="awbflow",
            broker_credentials=credentials(settings),
            broker_session_timeout=settings.kafka_session_seconds,
            broker_heartbeat_interval=min(3, settings.kafka_session_seconds / 4),
            broker_request_timeout=max(30, settings.kafka_session_seconds),
            broker_max_poll_interval=settings.kafka_max_poll_interval_seconds,
            broker_max_poll_records=1000,
            consumer_auto_offset_reset="earliest",
            consumer_max_fetch_size=256 * 1024,
            consumer_metadata_max_age_ms=round(min(look_seconds, settings.kafka_metadata_seconds) * 1000),
            key_serializer="raw",
            value_serializer="raw",
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.prefix = f"{settings.kafka_prefix}."
        self.progress = progress
        self.transport = _Transport(self.conf.broker_consumer, self)

    def source(self, topic: str) -> faust.TopicT:
        return self.topic(self.prefix + topic, value_type=bytes, acks=False, allow_empty=True)

    def partitions_of(self, topic: str) -> set[TP]:
        return {one for one in self.consumer.assignment() if plain(one.topic) == self.prefix + topic}

    async def on_first_start(self) -> None:
        """Does nothing, where Faust would make folders for tables."""


class _Consumer(aiokafka.Consumer):
    app: ReadOnlyApp

    async def perform_seek(self) -> None:
        """Seeks to our own offsets after each rebalance. Committed ones would outlive the state they belong to."""
        app = self.app
        # Until the decisions have been read, or a day's submissions would all be waiting. This is the one safe time to
        # pause: Faust drops what it has already fetched from a paused partition.
        self.pause_partitions(app.partitions_of(Submitted.topic))
        places = {one: (one.topic.removeprefix(app.prefix), one.partition) for one in self.assignment()}
        await self.seek_wait({one: app.progress.offsets.get(place, 0) for one, place in places.items()})

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Does nothing, where Faust would complain that nothing is committed."""


class _Transport(aiokafka.Transport):
    Consumer = _Consumer


def brokers(settings: ClusterSettings) -> list[str]:
    servers = settings.kafka_bootstrap.replace(",", " ").split()
    return [f"kafka://{server.rpartition('://')[2]}" for server in servers]


def credentials(settings: ClusterSettings) -> faust.SASLCredentials | faust.SSLCredentials | None:
    context = _tls(settings) if settings.kafka_security_protocol.endswith("SSL") else None
    if settings.kafka_sasl_username:
        return faust.SASLCredentials(
            username=settings.kafka_sasl_username,
            password=reveal(settings.kafka_sasl_password),
            mechanism=settings.kafka_sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


def _tls(settings: ClusterSettings) -> ssl.SSLContext:
    with disk_refusals("Check Kafka's certificate and key files"):
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    return context


class _ToKafkaLogger(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger("kafka").handle(record)


def throttle_logs() -> None:
    """Sends aiokafka's lines to the other Kafka client's logger. In an outage it complains ten times a second."""
    logger = logging.getLogger("aiokafka")
    logger.handlers, logger.propagate = [_ToKafkaLogger()], False
