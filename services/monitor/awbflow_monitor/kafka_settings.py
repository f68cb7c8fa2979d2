"""The Kafka settings, as Faust takes them."""

import logging
import ssl

import faust

from awbflow.domain.errors import Refused
from awbflow.infra.settings import ClusterSettings, reveal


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
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        raise Refused(f"Check Kafka's certificate and key files: {error.strerror}.") from None
    return context


class _ToKafkaLogger(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger("kafka").handle(record)


def throttle_logs() -> None:
    """Sends aiokafka's lines to the other Kafka client's logger. In an outage it complains ten times a second."""
    logger = logging.getLogger("aiokafka")
    logger.handlers, logger.propagate = [_ToKafkaLogger()], False
