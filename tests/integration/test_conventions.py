"""The names that users are promised follow one set of rules. A new command, setting or code is held to them here."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason, Status
from awbflow_cli.main import app
from awbflow_cli.output.tables import json_of
from awbflow_monitor.settings import MonitorSettings
from tests.support import metric_catalogue
from tests.support.api import client


def leaves(command, path=()):
    if not hasattr(command, "commands"):
        return {" ".join(path): command}
    return {name: leaf for word, one in command.commands.items() for name, leaf in leaves(one, (*path, word)).items()}


COMMANDS = leaves(get_command(app))
OPTIONS = {
    name: {one.opts[0]: one for one in command.params if one.opts[0].startswith("--")}
    for name, command in COMMANDS.items()
}
LISTINGS = [name for name in COMMANDS if name.split()[-1] in ("list", "versions")]
TAKES = {
    "--site": "NAME",
    "--out": "DIR",
    "--from": "TIME",
    "--to": "TIME",
    "--why": "WORDS",
    "--by": "NAME",
    "--confirm": "CODE",
    "--ca-file": "PEM",
}
SAY_INSTEAD = {
    "--output": "--out",
    "--until": "--to",
    "--note": "--why",
    "--force": "--yes",
    "change": "set",
    "update": "set",
    "delete": "remove",
    "on": "enable",
    "off": "disable",
    "history": "versions",
}
SETTING_UNITS = ("_seconds", "_hours", "_days", "_mb")
RATIOS = {"replay_courtesy", "monitor_drift_rise"}


def test_every_command_argument_and_option_has_help():
    assert [name for name, command in COMMANDS.items() if not command.help] == []
    assert [(name, one.name) for name, command in COMMANDS.items() for one in command.params if not one.help] == []


def test_the_help_gives_every_command_a_panel():
    root = get_command(app)
    assert sorted(root.list_commands(None)) == sorted(root.commands)
    assert all(isinstance(one.rich_help_panel, str) for one in root.commands.values())


def test_an_option_means_the_same_everywhere():
    is_flag = defaultdict(set)
    for name, options in OPTIONS.items():
        for word, option in options.items():
            is_flag[word].add(option.is_flag)
            assert TAKES.get(word, option.metavar) == option.metavar, (name, word)
    assert [word for word, kinds in is_flag.items() if len(kinds) > 1] == []


def test_an_idea_has_one_name():
    for name, options in OPTIONS.items():
        assert {word: SAY_INSTEAD[word] for word in (*name.split(), *options) if word in SAY_INSTEAD} == {}, name


def test_an_options_unit_is_in_its_name_and_a_secret_is_given_by_reference():
    for name, options in OPTIONS.items():
        for word, option in options.items():
            assert option.metavar not in ("SECONDS", "MINUTES", "HOURS", "DAYS", "YEARS", "PERCENT"), (name, word)
            if re.search(r"(password|token|secret|secret-key)$", word):
                assert option.metavar.endswith("REF"), (name, word)
                assert "file:PATH or env:VARIABLE" in option.help, (name, word)


def test_whoever_says_why_can_say_who_they_are():
    assert [name for name, options in OPTIONS.items() if "--why" in options and "--by" not in options] == []


def test_every_listing_gives_json_lines_and_refuses_an_unknown_site(tmp_path):
    def run(line):
        return CliRunner().invoke(app, [*line.split(), "--out", str(tmp_path)], catch_exceptions=False).stdout

    run("keys create"), run("awbs add 794627639561"), run("users invite ana --role viewer")
    run("mail add desk --user ana --host 127.0.0.1 --password env:UNSET")  # which calls no server
    found = {name: [json.loads(line) for line in run(f"{name} --json").splitlines()] for name in LISTINGS}
    assert all("--json" in OPTIONS[name] for name in LISTINGS)
    assert found["users list"][0]["roles"] == [{"site": "*", "role": "viewer", "until": None}]
    assert [one["in_force"] for one in found["policy versions"]] == [True]
    assert all(found[f"{group} list"] for group in ("keys", "mail", "sites", "targets"))
    for name in set(LISTINGS) - {"sites list", "users list"}:
        with pytest.raises(Refused, match="nowhere"):
            run(f"{name} --site nowhere")


def test_the_api_names_times_as_the_commands_do_and_no_key_starts_with_is(embedded):
    described = client(embedded).get("/openapi.json").json()
    routes = [route for path in described["paths"].values() for route in path.values()]
    parameters = {one["name"] for route in routes for one in route.get("parameters", ())}
    assert parameters & {"from", "to", "since", "until"} == {"from", "to"}
    assert re.findall(r'"is_\w+"', json.dumps(described)) == []


def test_printed_json_has_the_options_names_and_leaves_the_users_own_alone(tmp_path):
    assert json_of({"seen": [{"is_whole": False}], "is_mine": "x"}) == '{"seen":[{"whole":false}],"is_mine":"x"}'
    line = ["sites", "set", "default", "--secret", "feeds=env:A", "--out", str(tmp_path)]
    site = json.loads(CliRunner().invoke(app, line, catch_exceptions=False).stdout)
    assert site["printing"] == {"paper": "letter", "tiff": "grey", "series_by_tier": False, "paused": False}
    assert (site["notifying"]["recipient"], site["secrets"]) == ([], {"feeds": "env:A"})
    assert "batches" in site["targets"]["folder"]["takes"]


def test_a_usage_line_marks_a_repeated_argument_once():
    assert [name for name, command in COMMANDS.items() for one in command.params if "..." in (one.metavar or "")] == []


def test_a_forgotten_folder_is_asked_for(monkeypatch):
    for name in "DATABASE_URL", "KAFKA_BOOTSTRAP":
        monkeypatch.delenv(f"AWBFLOW_{name}", raising=False)
    with pytest.raises(Refused, match="Give --out DIR"):
        CliRunner().invoke(app, ["results"], catch_exceptions=False)


def test_a_false_attestation_is_a_fault_found_and_a_missing_one_a_refusal(tmp_path):
    line = ["erasures", "verify", str(file := tmp_path / "attestation"), "--public-key", "any"]
    assert isinstance(CliRunner().invoke(app, line).exception, Refused)
    file.write_text("{}")
    done = CliRunner().invoke(app, line, catch_exceptions=False)
    assert (done.exit_code, "not an attestation" in done.output) == (1, True)


def test_a_settings_name_gives_its_unit():
    for name, field in MonitorSettings.model_fields.items():
        kind = str(field.annotation)
        if "float" in kind and name not in RATIOS:
            assert name.endswith(SETTING_UNITS), name
        if Path.__name__ in kind:
            assert name.endswith("_file"), name


def test_a_metrics_unit_comes_last():
    assert [
        name for name in metric_catalogue.exported() if re.search(r"_seconds_(?!(bucket|sum|count|total)$)", name)
    ] == []


def test_codes_are_in_snake_case_and_each_reason_has_its_own_words():
    assert [code for code in (*Reason, *Status) if code != code.name.lower()] == []
    assert len({reason.in_words for reason in Reason}) == len(Reason)
