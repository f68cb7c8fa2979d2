"""The monitor as a process, on topics that a test fills."""

import json
import os
import subprocess
from contextlib import suppress

import httpx
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from awbflow.domain.priorities import Priority, topic_for, with_priorities
from awbflow.infra.messages.codec import encode
from devstack.ports import free_port
from tests.support.basics import eventually
from tests.support.product import AWBFLOW


class Topics:
    def __init__(self, environment):
        self._prefix = environment["AWBFLOW_KAFKA_PREFIX"]
        connection = {"bootstrap.servers": environment["AWBFLOW_KAFKA_BOOTSTRAP"], "log_level": 0}
        self._connection = connection
        self._admin = AdminClient(connection)

    def create(self, **partitions):
        wanted = [
            NewTopic(f"{self._prefix}.{topic}", count)
            for name, count in partitions.items()
            for topic in with_priorities([name])
        ]
        for created in self._admin.create_topics(wanted).values():
            created.result()

    def grow(self, topic, partitions):
        name = f"{self._prefix}.{topic}"
        self._admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        eventually(lambda: len(self._admin.list_topics(name, 10).topics[name].partitions) == partitions)

    def send(self, *events, priority=Priority.NORMAL, **options):
        messages = ((topic_for(one[1].topic, priority), one[1].submission_id, encode(*one)) for one in events)
        self.send_bytes(*messages, **options)

    def send_bytes(self, *messages, **options):
        errors, producer = [], Producer(self._connection)
        for topic, key, payload in messages:
            name = f"{self._prefix}.{topic}"
            producer.produce(name, payload, key, on_delivery=lambda error, _: errors.append(error), **options)
        producer.flush(60)
        assert errors == [None] * len(messages)


class Monitor:
    def __init__(self, folder, environment):
        self.home = folder / "home"
        self.home.mkdir(parents=True)
        self._log = folder / "monitor.log"
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{(port := free_port())}", timeout=30)
        variables = {name: value for name, value in environment.items() if name != "AWBFLOW_DATABASE_URL"}
        variables = {"PATH": os.defpath, "HOME": str(self.home), "TMPDIR": str(self.home)} | variables
        with self._log.open("wb") as log:
            command = [AWBFLOW, "service", "monitor", "--port", str(port)]
            self.process = subprocess.Popen(command, cwd=self.home, env=variables, stdout=log, stderr=log)
        try:
            eventually(self._answers)
        except BaseException:
            self.close()
            raise

    def _answers(self):
        with suppress(httpx.TransportError):
            return self.get("/healthz").is_success

    def get(self, path):
        assert self.process.poll() is None, self._log.read_text()
        return self._client.get(path)

    def problems(self):
        return " ".join(self.get("/readyz").json()["problems"])

    def metrics(self):
        """By the end of the name, then the labels' values in the order of their names."""
        return {
            (one.name.removeprefix("awbflow_monitor_"), *(value for _, value in sorted(one.labels.items()))): one.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for one in family.samples
            if one.name.startswith("awbflow_monitor_")
        }

    def figures(self):
        """Of the sites, but for the one that grows with the clock."""
        own = ("caught_up", "lag_seconds", "events_total", "unfollowed_total", "oldest_waiting_seconds")
        return {key: value for key, value in self.metrics().items() if key[0] not in own}

    def logged(self, event):
        lines = map(json.loads, self._log.read_text().splitlines())
        return [line for line in lines if line["event"] == event]

    def close(self):
        self.process.kill()
        self.process.wait()
        self._client.close()
