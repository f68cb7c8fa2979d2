"""Delivery to an S3 prefix. An unfinished multipart upload is to a bucket what a hidden file is to a folder.

After a crash or a time-out, a staged upload that is gone has been completed, even if its object has since been taken.
"""

import hashlib
import mimetypes
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from functools import lru_cache
from io import SEEK_END, BufferedReader
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, cast

from botocore.exceptions import BotoCoreError, ClientError

from awbflow.domain.actions import Action, Result, State
from awbflow.domain.ids import now
from awbflow.domain.retention import CopyState
from awbflow.domain.targets import S3Target
from awbflow.infra.disk import sha256_of
from awbflow.infra.objects.s3 import client_for, code_of
from awbflow.infra.ports import Ports
from awbflow.infra.secrets import secret_at
from awbflow.infra.settings import Settings
from awbflow_outbox.targets.adapters import FileStore
from awbflow_outbox.targets.attempt import Attempt, DeliveryError, LeaseLost, Undeliverable

if TYPE_CHECKING:
    from mypy_boto3_s3.type_defs import CompletedPartTypeDef

_KEY, _HASH = "idempotency-key", "sha256"
_NAME_IS_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_UPLOAD_LIFE = timedelta(hours=23)  # a lifecycle rule can abort an upload after a day, and no sooner
_TRIES = 2  # a kept connection may have been closed, as MinIO does after refusing a name
_client = lru_cache(maxsize=256)(client_for)


class _Object(NamedTuple):
    size: int
    key: str | None
    """Of the action that wrote it."""
    sha256: str | None
    etag: str
    is_versioned: bool


class Bucket(FileStore):
    def __init__(self, target: S3Target, ports: Ports, settings: Settings) -> None:
        self._target = target
        secret = target.secret_key and secret_at(target.secret_key, ports.home)
        place = target.endpoint or None, target.region
        self._s3 = _client(*place, target.access_key, secret, settings.delivery_timeout_seconds, _TRIES)

    def send(self, attempt: Attempt) -> str:
        with self._as_delivery_errors():
            if attempt.action.staged_as and (receipt := self._resume(attempt, attempt.action.staged_as)):
                return receipt
            with attempt.content() as content:
                return next(filter(None, (self._put_as(attempt, name, content) for name in attempt.names())))

    def refresh(self, attempt: Attempt) -> str:
        with self._as_delivery_errors(), attempt.content() as content:
            path = attempt.action.what
            return f"wrote {path}, ETag {self._s3.put_object(**self._at(path), Body=content, **_type_of(path))['ETag']}"

    def remove(self, attempt: Attempt, delivered: Action) -> str:
        with self._as_delivery_errors():
            if (there := self._head(delivered.what)) is None:
                self._s3.head_bucket(Bucket=self._target.bucket)
                return f"{delivered.what} had been taken away"
            if self._hash_of(delivered.what, there) != attempt.sha256_of(delivered):
                raise Undeliverable(f"{delivered.what} has been changed, and was left")
            self._s3.delete_object(**self._at(delivered.what))
        return f"removed {delivered.what}"

    def erase(self, attempt: Attempt, delivered: Action, remake: Callable[[], Attempt] | None) -> CopyState:
        """Removes the object and its versions if it is unchanged. With `remake`, that attempt's content replaces it."""
        path = delivered.what
        with self._as_delivery_errors():
            if (there := self._head(path)) is None:
                self._s3.head_bucket(Bucket=self._target.bucket)
                with suppress(ClientError):  # it is listed as collected, whether or not a version is left
                    self._delete_versions(path, delivered.sha256)
                return CopyState.COLLECTED
            sha256 = self._hash_of(path, there)
            # An earlier attempt may have replaced it.
            is_replaced = attempt.action.state is State.STAGED and sha256 == attempt.action.sha256
            if not (is_replaced or sha256 == delivered.sha256):
                return CopyState.CHANGED
            try:
                if remake is None:
                    self._s3.delete_object(**self._at(path))
                elif not is_replaced:
                    sha256 = self._replace(remake(), path, there)
                if there.is_versioned and not (remake and sha256 == delivered.sha256):
                    self._delete_versions(path, delivered.sha256)
            except ClientError as error:
                if code_of(error) == "AccessDenied":
                    raise Undeliverable(f"the bucket refused {error.operation_name}") from error
                if code_of(error) in (*_NAME_IS_TAKEN, "NoSuchKey"):
                    raise DeliveryError(f"{self._target.place}: another writer was at the same name") from error
                raise
        return CopyState.REPLACED if remake else CopyState.REMOVED

    def discard_staged(self, erasing: Action) -> None:
        """Aborts the upload of the delivery that this erasure undoes."""
        with self._as_delivery_errors(), suppress(self._s3.exceptions.NoSuchUpload):
            if erasing.staged_as:
                self._s3.abort_multipart_upload(**self._at(erasing.what), UploadId=erasing.staged_as)

    def holds(self, delivered: Action) -> bool:
        with self._as_delivery_errors():
            self._s3.head_bucket(Bucket=self._target.bucket)  # a missing bucket gives its objects' 404 too
            return self._head(delivered.what) is not None

    def names_in(self, folder: str) -> set[str]:
        prefix = f"{self._target.prefix}{folder}/"
        with self._as_delivery_errors():
            pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._target.bucket, Prefix=prefix)
            return {one["Key"].removeprefix(prefix) for page in pages for one in page.get("Contents", [])}

    def _replace(self, attempt: Attempt, path: str, there: _Object) -> str:
        """Replaces the object only while it is there, so that no collected batch comes again. Returns the hash."""
        with attempt.content() as content:
            labels = {_KEY: there.key or attempt.action.id, _HASH: sha256_of(content)}
            attempt.mark_staged(self._target, "", path.rpartition("/")[2], labels[_HASH])
            content.seek(0)
            self._s3.put_object(**self._at(path), Body=content, Metadata=labels, IfMatch=there.etag, **_type_of(path))
        return labels[_HASH]

    def _delete_versions(self, path: str, sha256: str | None) -> None:
        at = self._at(path)
        for page in self._s3.get_paginator("list_object_versions").paginate(Bucket=at["Bucket"], Prefix=at["Key"]):
            for version in (one["VersionId"] for one in page.get("Versions", []) if one["Key"] == at["Key"]):
                if (old := self._head(path, VersionId=version)) and sha256 and old.sha256 == sha256:
                    self._s3.delete_object(**at, VersionId=version)

    def _put_as(self, attempt: Attempt, name: str, content: BinaryIO) -> str | None:
        """Delivers under this name, and returns the receipt. None if another file has the name."""
        path = f"{attempt.action.folder}/{name}"
        if (there := self._head(path)) is None:
            if receipt := self._upload(attempt, path, content):
                return receipt
            if (there := self._head(path)) is None:
                raise DeliveryError(f"{self._target.place}: another writer was at the same name")
        if there.key == attempt.action.id or (attempt.may_exist_already and self._is_the_same(path, there, content)):
            attempt.mark_staged(self._target, "", name, sha256_of(content))
            return f"{path} was there already"
        return None

    def _upload(self, attempt: Attempt, path: str, content: BinaryIO) -> str | None:
        """Uploads, commits `staged` and completes. None if the name has been taken meanwhile."""
        at, labels = self._at(path), {_KEY: attempt.action.id, _HASH: sha256_of(content)}
        upload = self._s3.create_multipart_upload(**at, Metadata=labels, **_type_of(path))["UploadId"]
        try:
            content.seek(0)
            etag = self._s3.upload_part(**at, UploadId=upload, PartNumber=1, Body=content)["ETag"]
            attempt.mark_staged(self._target, upload, path.rpartition("/")[2], labels[_HASH])
        except (LeaseLost, BotoCoreError, ClientError):  # so it is surely not recorded as staged
            with suppress(BotoCoreError, ClientError):
                self._s3.abort_multipart_upload(**at, UploadId=upload)
            raise
        return self._complete(attempt, path, upload, [{"PartNumber": 1, "ETag": etag}])

    def _resume(self, attempt: Attempt, upload: str) -> str | None:
        """Completes an earlier attempt's upload, or finds out what became of it."""
        action = attempt.action
        try:
            parts = self._s3.list_parts(**self._at(action.what), UploadId=upload)["Parts"]
            return self._complete(attempt, action.what, upload, [{"PartNumber": 1, "ETag": parts[0]["ETag"]}])
        except self._s3.exceptions.NoSuchUpload:
            there = self._head(action.what)
        # Two things but its completion can end an upload: old age, and losing the name to another writer.
        is_old = action.staged_at and action.staged_at < now() - _UPLOAD_LIFE
        if there.key != action.id if there else is_old:
            cause = f"{self._target.place}: its file was either taken away or never completed"
            raise DeliveryError(cause, Result.UNKNOWN, delay=None)
        return f"{action.what} was delivered by an earlier attempt"

    def _complete(self, attempt: Attempt, path: str, upload: str, parts: "list[CompletedPartTypeDef]") -> str | None:
        at = self._at(path)
        try:
            done = self._s3.complete_multipart_upload(
                **at, UploadId=upload, MultipartUpload={"Parts": parts}, IfNoneMatch="*"
            )
        except BotoCoreError as error:
            raise DeliveryError(
                f"{self._target.place}: no answer after sending", Result.UNKNOWN, is_outage=True
            ) from error
        except ClientError as error:
            if code_of(error) not in _NAME_IS_TAKEN:
                raise
            if (there := self._head(path)) and there.key == attempt.action.id:
                return f"{path} was delivered by an earlier attempt"
            # Before the upload goes, or that would mean delivered.
            attempt.mark_staged(self._target, "", attempt.action.name)
            with suppress(ClientError):
                self._s3.abort_multipart_upload(**at, UploadId=upload)
            return None
        return f"wrote {path}, ETag {done['ETag']}"

    def _head(self, path: str, **version: Any) -> _Object | None:
        try:
            found = self._s3.head_object(**self._at(path), **version)
        except ClientError as error:
            if code_of(error) != "404":
                raise
            return None
        labels = {name.lower(): value for name, value in found["Metadata"].items()}
        return _Object(found["ContentLength"], labels.get(_KEY), labels.get(_HASH), found["ETag"], "VersionId" in found)

    def _is_the_same(self, path: str, there: _Object, ours: BinaryIO) -> bool:
        return there.size == ours.seek(0, SEEK_END) and self._hash_of(path, there) == sha256_of(ours)

    def _hash_of(self, path: str, there: _Object) -> str:
        if there.sha256:
            return there.sha256
        with closing(self._s3.get_object(**self._at(path))["Body"]) as body:
            return hashlib.file_digest(cast(BufferedReader, body), "sha256").hexdigest()

    def _at(self, path: str) -> dict[str, Any]:
        return {"Bucket": self._target.bucket, "Key": self._target.prefix + path}

    @contextmanager
    def _as_delivery_errors(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            raise DeliveryError(
                f"{self._target.place}: {error.operation_name} answered {code_of(error)}", is_outage=True
            ) from error
        except BotoCoreError as error:
            raise DeliveryError(f"{self._target.place}: {type(error).__name__}", is_outage=True) from error


def _type_of(path: str) -> dict[str, Any]:
    """The ContentType argument. It is never a type that a browser would run: a copy's suffix is from a short list."""
    return {"ContentType": mimetypes.guess_type(path)[0] or "application/octet-stream"}
