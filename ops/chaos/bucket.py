"""The bucket, as someone without the master key sees it."""

from concurrent.futures import ThreadPoolExecutor

import boto3

_ENCRYPTED = b"awbflow1 key "


def in_the_clear(variables: dict[str, str]) -> list[str]:
    """Says what is wrong, so that a run cannot pass without encryption."""
    bucket, region = variables["AWBFLOW_S3_BUCKET"], variables.get("AWBFLOW_S3_REGION", "us-east-1")
    session = boto3.Session(variables["AWBFLOW_S3_ACCESS_KEY"], variables["AWBFLOW_S3_SECRET_KEY"], region_name=region)
    client = session.client("s3", endpoint_url=variables["AWBFLOW_S3_ENDPOINT"])
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix="sites/")
    if not (keys := [one["Key"] for page in pages for one in page.get("Contents", [])]):
        return ["the store has no site's objects"]

    def start_of(key: str) -> bytes:
        return client.get_object(Bucket=bucket, Key=key, Range=f"bytes=0-{len(_ENCRYPTED) - 1}")["Body"].read()

    with ThreadPoolExecutor(4) as pool:
        starts = zip(keys, pool.map(start_of, keys), strict=True)
        return [f"{key} is stored in the clear" for key, start in starts if start != _ENCRYPTED]
