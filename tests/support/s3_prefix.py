"""A bucket of its own on MinIO, as its owner sees it."""

import secrets

from awbflow.domain.targets import S3Target
from awbflow.infra.objects.s3 import client_for


class Prefix:
    def __init__(self, minio, folder):
        self.bucket, self.secret_file = f"t{secrets.token_hex(6)}", folder / "s3.secret"
        self.secret_file.write_text(minio.secret_key)
        self.s3 = client_for(minio.endpoint, "us-east-1", minio.access_key, minio.secret_key, 30, 2)
        self.s3.create_bucket(Bucket=self.bucket)
        self.target = S3Target(
            self.bucket, "in/", minio.endpoint, access_key=minio.access_key, secret_key=f"file:{self.secret_file}"
        )

    def paths(self):
        return [one["Key"][3:] for one in self.s3.list_objects_v2(Bucket=self.bucket).get("Contents", [])]

    def read(self, path):
        return self.s3.get_object(Bucket=self.bucket, Key=f"in/{path}")["Body"].read()

    def held(self):
        return {path: self.read(path) for path in self.paths()}

    def put(self, path, content):
        self.s3.put_object(Bucket=self.bucket, Key=f"in/{path}", Body=content)

    def take(self, path):
        content = self.read(path)
        self.s3.delete_object(Bucket=self.bucket, Key=f"in/{path}")
        return content

    def uploads(self, path):
        return self.s3.list_multipart_uploads(Bucket=self.bucket, Prefix=f"in/{path}").get("Uploads", [])
