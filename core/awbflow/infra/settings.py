"""Settings, from AWBFLOW_* variables. docs/settings.md describes each."""

import difflib
import json
import os
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    FilePath,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from awbflow.domain.addresses import is_loopback, is_reference
from awbflow.domain.errors import Refused
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.overload import SheddingPolicy
from awbflow.domain.priorities import plain
from awbflow.domain.shipment_list import DEFAULT_GRACE

PREFIX = "AWBFLOW_"
_DEFAULT = Limits()
_KMS_KEY = re.compile(r"aws-kms:arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]+:(key|alias)/\S+")
_PUBLIC_KEYS = re.compile(r"[A-Za-z0-9+/]{43}=(, ?[A-Za-z0-9+/]{43}=)*")
_DATABASE_URL = re.compile(r"[a-z+]+://([^:/]*(:[^@]*)?@)?+(\[[^/?]+\]|[^@:/?]*)(:[0-9]+)?(/[^@?]*)?(\?.*)?")


def _must(is_good: Callable[[str], object], rule: str) -> AfterValidator:
    """Refuses a value that breaks the rule. The message never quotes it, since it may be a secret."""

    def check(value: str | None) -> str | None:
        if value and not is_good(value):
            raise ValueError(f"must {rule}")
        return value

    return AfterValidator(check)


_NAMES_A_KEY = _must(is_reference, "be file:PATH or env:VARIABLE, not the key itself")
_NAMES_A_MASTER_KEY = _must(
    lambda name: is_reference(name) or _KMS_KEY.fullmatch(name),
    "be file:PATH, env:VARIABLE or aws-kms:ARN, not the key itself",
)
_GIVES_PUBLIC_KEYS = _must(
    lambda keys: is_reference(keys) or _PUBLIC_KEYS.fullmatch(keys),
    "be a public key as awbflow manifest public-key gives it, file:PATH or env:VARIABLE",
)
_IS_SAFE = _must(
    lambda url: url.startswith("https://") or is_loopback(urlsplit(url).hostname or ""), "start with https://"
)


class Settings(BaseSettings):
    """What both forms need."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 8080
    workers: PositiveInt | None = None

    max_file_mb: PositiveInt = _DEFAULT.file_bytes // MEGABYTE
    max_pages: PositiveInt = _DEFAULT.pages
    max_page_pixels: Annotated[int, Field(ge=1_000_000)] = _DEFAULT.page_pixels
    max_container_depth: PositiveInt = _DEFAULT.container_depth
    max_members: PositiveInt = _DEFAULT.members
    max_unpacked_mb: PositiveInt = _DEFAULT.unpacked_bytes // MEGABYTE
    max_office_pages: PositiveInt = _DEFAULT.office_pages
    max_office_mb: PositiveInt = _DEFAULT.office_bytes // MEGABYTE
    sandbox_memory_mb: Annotated[int, Field(ge=512)] = _DEFAULT.memory_bytes // MEGABYTE
    sandbox_seconds: PositiveFloat = _DEFAULT.seconds

    inbox_patience_seconds: PositiveFloat = 300
    requests_per_minute: Annotated[int, Field(ge=1, le=1_000_000)] = 6000
    max_open_uploads: PositiveInt = 200
    upload_expiry_hours: Annotated[float, Field(gt=0, le=8760)] = 24
    mail_poll_seconds: PositiveFloat = 30
    mail_timeout_seconds: PositiveFloat = 60

    deep_turn_seconds: PositiveFloat = 45
    deep_total_seconds: PositiveFloat = 600

    list_grace_hours: Annotated[float, Field(ge=0, le=87_600)] = DEFAULT_GRACE.total_seconds() / 3600
    list_poll_seconds: PositiveFloat = 5

    archive_timeout_seconds: PositiveFloat = 5
    archive_download_timeout_seconds: PositiveFloat = 30
    archive_rest_seconds: PositiveFloat = 15
    archive_token_warning_hours: Annotated[float, Field(ge=0, le=8760)] = 24

    paperless_timeout_seconds: PositiveFloat = 30
    paperless_download_timeout_seconds: PositiveFloat = 300
    paperless_warning_seconds: PositiveFloat = 900
    tagging_timeout_seconds: PositiveFloat = 180
    tagging_rest_seconds: PositiveFloat = 30

    max_attempts: PositiveInt = 4
    max_deaths: PositiveInt = 12
    retry_seconds: PositiveFloat = 1
    pause_after_failures: NonNegativeInt = 8
    pause_seconds: PositiveFloat = 30

    lag_poll_seconds: Annotated[float, Field(gt=0, le=30)] = 5
    replay_courtesy: Annotated[float, Field(ge=0, le=0.95)] = 0.6
    shedding: bool = True
    shed_tagging_seconds: PositiveFloat = 15
    shed_replay_seconds: PositiveFloat = 30
    shed_deep_reads_seconds: PositiveFloat = 120
    shed_intake_seconds: PositiveFloat = 1800
    shed_min_events: PositiveInt = 50

    screening_seconds: PositiveFloat = 120

    batch_pages: Annotated[int, Field(ge=2)] = 48
    batch_ready_pages: PositiveInt | None = None
    batch_wait_seconds: PositiveFloat = 1800
    urgent_wait_seconds: NonNegativeFloat = 2
    delivery_lease_seconds: PositiveFloat = 60
    delivery_timeout_seconds: Annotated[float, Field(gt=0, le=600)] = 15

    master_key: Annotated[str | None, _NAMES_A_MASTER_KEY] = None
    previous_master_key: Annotated[str | None, _NAMES_A_MASTER_KEY] = None
    attestation_key: Annotated[str | None, _NAMES_A_KEY] = None
    release_key: Annotated[str | None, _GIVES_PUBLIC_KEYS] = None
    manifest_file: Path | None = None
    event_id_days: Annotated[float, Field(gt=0, le=36_500)] = 30

    console_url: Annotated[str, Field(pattern=r"^https?://[^/?#@\s]+/?$")] | None = None
    sign_in_hours: Annotated[float, Field(gt=0, le=720)] = 12
    local_accounts: bool = True
    oidc_issuer: Annotated[str | None, _IS_SAFE] = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = "openid profile email"
    oidc_roles_claim: str = "groups"

    @model_validator(mode="after")
    def _are_consistent(self) -> Self:
        if self.previous_master_key and not self.master_key:
            raise ValueError(f"{_variable('previous_master_key')} needs {_variable('master_key')}")
        self._both_or_neither("oidc_issuer", "oidc_client_id")
        if not (self.local_accounts or self.oidc_issuer):
            raise ValueError(f"without {_variable('local_accounts')}, {_variable('oidc_issuer')} is needed")
        if list(self._shed_after) != sorted(self._shed_after):
            names = (_variable(f"shed_{step}_seconds") for step in ("tagging", "replay", "deep_reads", "intake"))
            raise ValueError(f"{', '.join(names)} must rise in that order")
        return self

    def _both_or_neither(self, first: str, second: str) -> None:
        if (getattr(self, first) is None) != (getattr(self, second) is None):
            raise ValueError(f"{_variable(first)} and {_variable(second)} go together")

    @property
    def origin(self) -> str:
        """Where a browser finds the console."""
        name = "localhost" if self.host in ("0.0.0.0", "::") else f"[{self.host}]" if ":" in self.host else self.host
        return (self.console_url or f"http://{name}:{self.port}").rstrip("/")

    @property
    def shedding_policy(self) -> SheddingPolicy | None:
        return SheddingPolicy(self._shed_after, self.shed_min_events) if self.shedding else None

    @property
    def _shed_after(self) -> tuple[float, float, float, float]:
        first = self.shed_tagging_seconds, self.shed_replay_seconds
        return *first, self.shed_deep_reads_seconds, self.shed_intake_seconds

    @property
    def paperless_threshold(self) -> timedelta:
        return timedelta(seconds=self.paperless_warning_seconds)

    @property
    def limits(self) -> Limits:
        return Limits(
            file_bytes=self.max_file_mb * MEGABYTE,
            pages=self.max_pages,
            page_pixels=self.max_page_pixels,
            container_depth=self.max_container_depth,
            members=self.max_members,
            unpacked_bytes=self.max_unpacked_mb * MEGABYTE,
            office_pages=min(self.max_office_pages, self.max_pages),
            office_bytes=self.max_office_mb * MEGABYTE,
            memory_bytes=self.sandbox_memory_mb * MEGABYTE,
            seconds=self.sandbox_seconds,
        )


Copies = Annotated[int, Field(ge=1, le=32_767)]
Partitions = Annotated[int, Field(ge=1, le=10_000)]
Hours = Annotated[float, Field(ge=1, le=876_000)]
SecurityProtocol = Annotated[Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], BeforeValidator(str.upper)]
SaslMechanism = Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], BeforeValidator(str.upper)]


class TopicSettings(BaseModel, frozen=True, extra="allow"):  # a newer release's keys must not stop this one
    """None leaves it to the broker, or to whoever has set it by hand."""

    partitions: Partitions | None = None
    replication: Copies | None = None
    min_isr: Copies | None = None
    retention_hours: Hours | None = None


class ClusterSettings(Settings):
    database_url: SecretStr
    database_connections: Annotated[int, Field(ge=2)] = 4
    database_timeout_seconds: Annotated[float, Field(ge=1, le=3600)] = 20

    s3_bucket: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")] = "awbflow"
    s3_endpoint: Annotated[str, Field(pattern=r"^https?://.")] | None = None
    s3_region: str = "us-east-1"
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 10

    kafka_bootstrap: str
    kafka_prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,100}$")] = "awbflow"
    kafka_partitions: Partitions = 12
    kafka_replication: Copies | None = None
    kafka_min_isr: Copies | None = None
    kafka_retention_hours: Hours | None = None
    kafka_topics: Annotated[dict[str, TopicSettings], NoDecode] = {}
    kafka_security_protocol: SecurityProtocol = "PLAINTEXT"
    kafka_ca_file: FilePath | None = None
    kafka_cert_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_sasl_mechanism: SaslMechanism = "SCRAM-SHA-512"
    kafka_sasl_username: str | None = None
    kafka_sasl_password: SecretStr | None = None
    kafka_metadata_seconds: Annotated[float, Field(ge=0.1, le=300)] = 10
    kafka_session_seconds: PositiveFloat = 30
    kafka_max_poll_interval_seconds: Annotated[float, Field(ge=3)] = 300

    @field_validator("kafka_topics", mode="before")
    @classmethod
    def _from_json(cls, value: object) -> object:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise ValueError('must be JSON, such as {"ocr-deep": {"partitions": 24}}') from None

    def topic(self, name: str) -> TopicSettings:
        """What is asked of a topic, such as `rendered` or `replay.rendered`. The default of 12 is only for new ones."""
        common = TopicSettings(
            partitions=self.kafka_partitions if "kafka_partitions" in self.model_fields_set else None,
            replication=self.kafka_replication,
            min_isr=self.kafka_min_isr,
            retention_hours=self.kafka_retention_hours,
        )
        for one in plain(name), name:  # an urgent or bulk topic is as its normal one, unless it is named itself
            common = common.model_copy(update=self.kafka_topics.get(one, common).model_dump(exclude_none=True))
        return common

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
            raise ValueError("must start with postgresql://")
        # Or part of the password would be taken for the host or port, and quoted in errors.
        if not _DATABASE_URL.fullmatch(url.get_secret_value()):
            raise ValueError("must be postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for an @ in the password")
        return url

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in ("", *self.kafka_topics):
            asked = self.topic(name)
            if asked.replication and (asked.min_isr or 0) > asked.replication:
                where = f"{_variable('kafka_topics')}.{name}" if name else _variable("kafka_min_isr")
                raise ValueError(f"{where}: the minimum ISR is above the replication, which no topic can meet")
        self._both_or_neither("s3_access_key", "s3_secret_key")
        self._both_or_neither("kafka_cert_file", "kafka_key_file")
        self._both_or_neither("kafka_sasl_username", "kafka_sasl_password")
        protocol = _variable("kafka_security_protocol")
        if self.kafka_security_protocol.startswith("SASL") != (self.kafka_sasl_username is not None):
            raise ValueError(f"{_variable('kafka_sasl_username')} and a SASL form of {protocol} go together")
        if (self.kafka_ca_file or self.kafka_cert_file) and not self.kafka_security_protocol.endswith("SSL"):
            raise ValueError(f"Kafka certificates are given, but {protocol} is not SSL or SASL_SSL")
        if self.kafka_max_poll_interval_seconds < self.kafka_session_seconds:
            raise ValueError(
                f"{_variable('kafka_max_poll_interval_seconds')} is below {_variable('kafka_session_seconds')}"
            )
        return self


S = TypeVar("S", bound=Settings)


def load(kind: type[S]) -> S:
    """The settings, or one line that names each wrong variable but never its value."""
    _refuse_misspelt_master_key()
    try:
        return kind()
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            text = "not set" if fault["type"] == "missing" else fault["msg"].removeprefix("Value error, ")
            place = [str(part) for part in fault["loc"]]
            faults.append(f"{'.'.join([_variable(place[0]), *place[1:]])}: {text}" if place else text)
        raise Refused(f"Check the settings. {'; '.join(faults)}.") from None


def _refuse_misspelt_master_key() -> None:
    """Any other unknown name is passed over, but without this one all would be stored in the clear."""
    given = {name.upper().removeprefix(PREFIX) for name in os.environ if name.upper().startswith(PREFIX)}
    near = difflib.get_close_matches("MASTER_KEY", given - {name.upper() for name in Settings.model_fields}, 1, 0.75)
    if near and "MASTER_KEY" not in given:
        raise Refused(f"{PREFIX}{near[0]} is no setting, so nothing would be encrypted. Is {PREFIX}MASTER_KEY meant?")


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _variable(field: str) -> str:
    return PREFIX + field.upper()
