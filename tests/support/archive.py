import base64
import json
import time

from msgspec import structs
from prometheus_client import REGISTRY

from awbflow.domain.archive import TOKEN, Archive
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from devstack.samples import awb

ONE, TWO, THREE, FOUR = map(awb, range(1, 5))


def site_at(url, token_file, name="yyz", **more):
    archive = Archive(f"{url}/metadata", f"{url}/download", **more)
    return Site(name, {"folder": FolderTarget("out")}, secrets={TOKEN: f"file:{token_file}"}, archive=archive)


def changed(site, **fields):
    return structs.replace(site, archive=structs.replace(site.archive, **fields))


def jwt(left, age=None):
    claims = {"exp": time.time() + left} | ({} if age is None else {"iat": time.time() - age})
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


def counted(call, result):
    labels = {"site": "yyz", "call": call, "result": result}
    return REGISTRY.get_sample_value("awbflow_archive_calls_total", labels) or 0
