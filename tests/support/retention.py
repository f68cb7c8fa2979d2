"""Lets time pass, and applies retention."""

from collections import Counter

from awbflow.db import tables
from awbflow.infra.settings import Settings
from awbflow_outbox.retention.stage import retention_steps
from tests.support.erasure import age

YEAR = 366


def apply(ports):
    removed = Counter()
    for kind, count in retention_steps(ports, Settings()):
        removed[kind] += count
    return +removed


def let_pass(ports, days):
    age(ports, tables.submissions, "received_at", days)
    age(ports, tables.decisions, "decided_at", days)
    age(ports, tables.derivatives, "recorded_at", days)
    age(ports, tables.batches, "closed_at", days)
    age(ports, tables.actions, "done_at", days)
