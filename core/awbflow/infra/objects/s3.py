"""The cluster's object store, in an S3 bucket."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, cast

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, FlexibleChecksumError

from awbflow.domain.errors import Unavailable
from awbflow.infra.disk import scratch_file
from awbflow.infra.objects.port import DamagedObject, MissingObject, ObjectInfo, Objects
from awbflow.infra.settings import ClusterSettings, reveal

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


def client_for(
    endpoint: str | None, region: str, access_key: str | None, secret_key: str | None, seconds: float, attempts: int
) -> "S3Client":
    config = Config(
        s3={"addressing_style": "path" if endpoint else "auto"},
        connect_timeout=min(5, seconds),
        read_timeout=seconds,
        max_pool_connections=64,  # for the API's threads, or many workers; opened only when needed
        retries={"mode": "standard", "total_max_attempts": attempts},  # few: the caller does the waiting
    )
    session = boto3.Session(access_key, secret_key, region_name=region)
    return session.client("s3", endpoint_url=endpoint, config=config)


class S3Objects(Objects):
    def __init__(self, settings: ClusterSettings) -> None:
        self._bucket = settings.s3_bucket
        self._region = settings.s3_region
        keys = settings.s3_access_key, reveal(settings.s3_secret_key)
        self._client = client_for(settings.s3_endpoint, self._region, *keys, settings.s3_timeout_seconds, attempts=2)

    def set_up(self) -> None:
        with _outages():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if code_of(error) != "404":
                    raise
                # S3 refuses its default region by name.
                place = {"CreateBucketConfiguration": {"LocationConstraint": self._region}}
                with suppress(self._client.exceptions.BucketAlreadyOwnedByYou):  # by another setup, just now
                    self._client.create_bucket(Bucket=self._bucket, **({} if self._region == "us-east-1" else place))  # type: ignore[arg-type]

    def check(self) -> None:
        with _outages():
            self._client.head_bucket(Bucket=self._bucket)

    def put(self, key: str, content: BinaryIO) -> None:
        content.seek(0)
        with _outages():
            self._client.put_object(Bucket=self._bucket, Key=key, Body=content)

    @contextmanager
    def open(self, key: str) -> Iterator[BinaryIO]:
        with scratch_file() as file:
            with self.stream(key) as body:
                shutil.copyfileobj(body, file)
            file.seek(0)
            yield file

    @contextmanager
    def stream(self, key: str) -> Iterator[BinaryIO]:
        with _outages():
            try:
                body = self._client.get_object(Bucket=self._bucket, Key=key)["Body"]
            except self._client.exceptions.NoSuchKey:
                raise MissingObject(key) from None
            try:
                with closing(body):
                    yield cast(BinaryIO, body)
            except FlexibleChecksumError:  # S3's own checksum, which no retry would mend
                raise DamagedObject(key) from None

    def exists(self, key: str) -> bool:
        # HEAD answers 404 for a missing bucket too. A listing tells the two apart.
        with _outages():
            found = self._client.list_objects_v2(Bucket=self._bucket, Prefix=key, MaxKeys=1).get("Contents", [])
        return any(entry["Key"] == key for entry in found)

    def under(self, prefix: str) -> Iterator[ObjectInfo]:
        with _outages():
            for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
                yield from (
                    ObjectInfo(one["Key"], one["Size"], one["LastModified"]) for one in page.get("Contents", [])
                )

    def delete(self, key: str) -> None:
        with _outages():
            self._client.delete_object(Bucket=self._bucket, Key=key)

    def purge(self, prefix: str) -> None:
        with _outages():
            while True:  # always the first page, since a marker would name a version that is gone
                page = self._client.list_object_versions(Bucket=self._bucket, Prefix=prefix)
                for one in (*page.get("Versions", []), *page.get("DeleteMarkers", [])):
                    self._client.delete_object(Bucket=self._bucket, Key=one["Key"], VersionId=one["VersionId"])
                if not page["IsTruncated"]:
                    return


def code_of(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


@contextmanager
def _outages() -> Iterator[None]:
    """Turns S3's errors into Unavailable: our keys and requests are never the document's fault."""
    try:
        yield
    except ClientError as error:
        raise Unavailable(f"object store: {error.operation_name} answered {code_of(error)}") from error
    except BotoCoreError as error:
        raise Unavailable(f"object store: {error}") from error
