"""The short form of `make chaos`: every kind of file, and each fault that one broker on one host allows, once."""

from ops.chaos.run import run
from ops.chaos.workload import FEWEST


def test_nothing_is_lost_or_repeated_while_every_service_and_server_is_killed(servers, tmp_path):
    report = run(servers, {}, tmp_path, seed=9, submissions=FEWEST, say=print)

    assert report.has_passed, f"{report}\nThe logs are in {tmp_path}."
    assert report.sent == FEWEST
    statuses = {result.status for result in report.books.results}
    assert statuses == {"matched", "needs_review", "rejected", "quarantined", "expanded"}
    assert "same" in {one.result for one in report.books.replayed}
    assert report.books.letters
