"""The monitor on a day's events with an hour's burst. `-s` prints its costs."""

import gc
import random
import sys
import time
from collections import Counter
from contextlib import closing
from uuid import UUID

import psutil
import pytest

from awbflow_monitor.tracker import Tracker
from awbflow_monitor.windows import HOUR
from devstack.servers import Servers
from tests.support.basics import down, eventually
from tests.support.monitor_events import decided, submitted
from tests.support.monitor_process import Monitor, Topics

SITES = [f"site-{number}" for number in range(20)]


def a_day(files, now, matched, lost):
    """Clear of every window's edge, so that the figures stand still while the check runs."""
    chance = random.Random(1)
    ages = [chance.uniform(2, 23) for _ in range(files)] + [chance.uniform(2, 3) for _ in range(15 * files // 24)]
    for age in sorted(ages, reverse=True):
        name, site, at = str(UUID(int=chance.getrandbits(128))), chance.choice(SITES), now - age * HOUR
        yield submitted(name, at, site)
        if (fate := chance.random()) < 0.0005:
            lost[name] = site
            continue
        took, outcome = chance.lognormvariate(1, 1), ("needs_review", "no_number") if fate < 0.1 else ("matched", None)
        matched[site] += outcome[0] == "matched"
        yield from [decided(name, at + took, site, *outcome, took)] * (2 if fate > 0.99 else 1)


def has_read(monitor, *topics):
    metrics = monitor.metrics()
    return sum(metrics["events_total", "read", topic] for topic in topics or ("submitted", "decided"))


def megabytes_of(process):
    return process.memory_info().rss / 1e6


def first_figures(monitor):
    return eventually(lambda: time.sleep(1) or monitor.figures(), 600)


def bytes_in(root):
    seen, unseen, total = set(), [root], 0
    while unseen:
        if id(one := unseen.pop()) not in seen and not callable(one):
            seen.add(id(one))
            total += sys.getsizeof(one)
            unseen += gc.get_referents(one) + (list(one) if isinstance(one, dict) else [])
    return total


def test_a_full_day_fits_in_little_memory():
    ledger, lost = Tracker(time.time(), most_waiting=1000), {}
    for event in a_day(300_000, time.time(), Counter(), lost):
        ledger.take(*event)
    print(f"\nThe ledger holds {(megabytes := bytes_in(ledger) / 1e6):.0f} MB")
    assert 5 < megabytes < 30
    assert sum(map(len, ledger.waiting.values())) == len(lost)


@pytest.mark.timeout(1200)
def test_a_tenth_of_a_day_is_rebuilt_exactly_while_kafka_changes_and_nothing_leaks(tmp_path):
    with Servers.start() as servers:
        environment = servers.environment("monitor")
        topics, matched, lost = Topics(environment), Counter(), {}
        topics.create(submitted=12, decided=5)
        events = list(a_day(30_000, time.time(), matched, lost))
        topics.send(*events)

        with closing(Monitor(tmp_path / "disturbed", environment)) as monitor:
            eventually(lambda: has_read(monitor, "decided") > 2000, 600)
            topics.grow("decided", 8)
            name, site = lost.popitem()
            topics.send(decided(name, time.time() - 1.5 * HOUR, site), partition=7)
            matched[site] += 1
            eventually(lambda: has_read(monitor, "decided") > 15_000, 600)
            with down(servers.kafka):
                eventually(lambda: "Kafka" in monitor.problems())
            eventually(lambda: time.sleep(1) or has_read(monitor, "submitted") > 2000, 600)
            topics.grow("submitted", 16)
            figures = first_figures(monitor)
            assert {site: figures["decisions", site, "matched", "24h"] for site in SITES} == matched
            assert {one["submission_id"]: one["site"] for one in monitor.get("/stuck").json()["submissions"]} == lost
            monitor.process.terminate()
            assert monitor.process.wait() == 0

        began = time.monotonic()
        with closing(Monitor(tmp_path / "rebuilt", environment)) as monitor:
            assert first_figures(monitor) == figures
            process, seconds = psutil.Process(monitor.process.pid), time.monotonic() - began
            megabytes, cpu = megabytes_of(process), sum(process.cpu_times()[:2])
            count = has_read(monitor)
            print(f"\n{count:.0f} events in {seconds:.0f} s, {cpu:.0f} CPU-seconds and {megabytes:.0f} MB")

            sizes = []  # the first of these passes may still raise the allocator's high-water mark
            for total in (count + len(events), count + 2 * len(events)):
                topics.send(*events)
                eventually(lambda total=total: time.sleep(1) or has_read(monitor) >= total, 600)
                assert first_figures(monitor) == figures
                sizes.append(megabytes_of(process))
            print(f"{sizes[0]:.0f} and {sizes[1]:.0f} MB after the same events again, and again")
            assert sizes[1] < sizes[0] + 5
