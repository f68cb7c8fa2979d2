"""What the command line says about repeats."""

from pathlib import Path

import pytest

from awbflow.domain.errors import Refused
from awbflow_admin import deployment, explanations
from awbflow_cli.commands.release import release
from awbflow_cli.output import explanation_text
from awbflow_cli.output.run_summary import Delivered, summary
from tests.support.basics import result
from tests.support.stepwise import joined, page


@pytest.fixture
def run_release(small_station, monkeypatch, capsys):
    monkeypatch.setattr(deployment, "transaction", lambda _: small_station.ports.database.transaction())

    def run(submission, *pages):
        capsys.readouterr()
        release(submission, list(pages), site="yyz", out=Path("station"))
        return capsys.readouterr().out.splitlines()

    return run


def test_a_shared_name_means_the_one_with_held_pages_and_a_second_release_promises_nothing(small_station, run_release):
    small_station.take(both := joined(page(1), page(2)))
    repeat = small_station.take(both)
    said, how = run_release("a.pdf", 1)
    assert (said, "the next awbflow run" in how) == ("Released for the next batch: page 1.", True)
    assert run_release(repeat, 1) == ["Released before, and not batched twice: page 1."]
    newest = small_station.take(both)
    with pytest.raises(Refused, match=f"(?s)3 submissions have that name.*{newest}.*held as repeats"):
        run_release("a.pdf")


def test_explain_names_the_originals_file_and_what_was_left_unchecked(small_station):
    def words(one):
        return "\n".join(explanation_text.in_words(explanations.explanation_of(small_station.ports, "yyz", one)))

    first = small_station.take(page(1), "first.pdf")
    assert f"repeats page 1 of first.pdf, submission {first} (same_file)" in words(small_station.take(page(1)))
    small_station.ports.objects.purge("sites/")  # its original too, or the clean copy would be made again
    assert "not fully screened for repeats (comparison_failed)" in words(small_station.take(page(2)))


def test_the_summary_flags_a_resend_and_points_to_release(small_station):
    six = list(map(page, range(6)))
    small_station.take(joined(*six))
    again = result(small_station.ports, small_station.take(joined(*six, page(9))))
    text = "\n".join(summary([again], 0, Delivered({}, {}), Path(), "", "list.csv"))
    assert ("mostly sent before: 1" in text, "awbflow release" in text) == (True, True)
