"""What the commands tell someone who has only the command line."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow_admin import explanations
from awbflow_cli.main import app
from awbflow_cli.output import explanation_text
from awbflow_cli.output.run_summary import Delivered, summary
from devstack.samples import awb
from tests.support.basics import receive, result
from tests.support.commands import command
from tests.support.stages import ONE, decided, set_list


def test_a_new_folder_is_mentioned_once_and_run_makes_none_for_no_files(tmp_path):
    def said(*words):
        return CliRunner().invoke(app, [*words, "--out", str(tmp_path / "staton")], catch_exceptions=False).stderr

    (awbs := tmp_path / "list.csv").write_text(ONE)
    with pytest.raises(Refused, match="Give the files"):
        said("run", "--awbs", str(awbs))
    assert "made a new output folder" in said("awbs", "add", ONE)
    assert said("awbs", "add", ONE) == ""


def test_results_are_found_by_number_and_status(ports):
    def found(options):
        return [json.loads(line)["id"] for line in command(ports, f"results {options}").splitlines()]

    set_list(ports, ONE)
    filed, unlisted, pending = decided(ports, ONE), decided(ports, awb(900)), receive(ports)
    assert found(f"--awb {ONE[:4]}-{ONE[4:]}") == [filed]
    assert found(f"--awb {awb(900)} --site yyz") == found("--status needs_review") == [unlisted]
    assert found("--status pending") == [pending]
    assert found(f"--awb {ONE} --site lej") == found(f"--awb {ONE} --status pending") == []
    with pytest.raises(Refused, match="whole number"):
        found("--awb 7946")


def test_a_case_that_waits_for_the_list_is_counted_and_can_be_finished(embedded):
    set_list(embedded, ONE)
    case = decided(embedded, awb(900))
    status = CliRunner().invoke(app, ["status", "--json", "--out", str(embedded.home)]).stdout
    (site,) = (one for one in json.loads(status)["sites"] if one["name"] == "yyz")
    assert (site["review"], site["waiting_cases"]) == (0, 1)
    said = list(summary([result(embedded, case)], 0, Delivered({}, {}), embedded.home, " --out x", "a.csv"))
    assert "  awbflow run --awbs a.csv --out x" in said


def test_a_flush_says_if_work_awaits_a_run(embedded):
    assert "awaits" not in command(embedded, "batch flush")
    receive(embedded)
    assert "awaits the next awbflow run" in command(embedded, "batch flush")


def test_an_unsigned_manifest_is_remarked_on_only_where_there_is_a_release_key(embedded):
    set_list(embedded, ONE)
    filed = decided(embedded, ONE)
    found = explanations.explanation_of(embedded, "yyz", filed)
    found = replace(found, pins=replace(found.pins, manifest="m"))
    assert "It pins manifest m." in explanation_text.in_words(found)
    assert "vouched" in " ".join(explanation_text.in_words(found, has_release_key=True))
