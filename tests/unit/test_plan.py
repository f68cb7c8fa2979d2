import json

import pytest
from hypothesis import given, strategies as st
from typer.testing import CliRunner

from awbflow.domain.errors import Refused
from awbflow.domain.topology import STAGE_INPUTS, Enrichment
from awbflow_admin.capacity.costs import Cost, Costs, load
from awbflow_admin.capacity.sizing import POOLS, Pool, Volume, plan
from awbflow_cli.main import app

shares = st.floats(0, 1)
volumes = st.builds(
    Volume, st.integers(1, 10**7), st.floats(1, 100), shares, shares, st.floats(1, 20), shares, st.just(30), st.just(8)
)


def test_a_worked_example():
    stages = {"ocr": Cost(scan=0.25), "ocr-deep": Cost(deep=3), "extract": Cost(0.03, 0.01), "decide": Cost(0.03)}
    stages = dict.fromkeys(load(None).stages, Cost()) | stages
    costs = Costs("paper", stages, {"decide": 0.5}, {"postgres": Cost(0.3)}, {"originals": Cost(10, 1, 100)})
    made = plan(Volume(86_400, 10, 0.5, 0.1, peak=6, review=0.025, seconds_a_case=20, hours_a_shift=8), costs)
    assert made.pools["ocr"] == Pool(10, 10)  # 6 files of 5 scans a second take 7.5 cores
    assert made.pools["ocr-deep"].cores == pytest.approx(12)
    assert made.pools["match"] == Pool(pytest.approx(1.2), 5)  # decide's waiting sets the replicas
    assert (made.pools["render"].replicas, made.server_cores) == (2, {"postgres": pytest.approx(2.4)})
    assert (made.partitions["rendered"], made.partitions["candidates"]) == (24, 12)
    assert made.bytes_a_day == {"originals": 86_400 * 519}
    assert (made.cases_a_day, made.reviewers) == (2160, 2)


@given(volumes)
def test_no_pool_is_over_three_quarters_busy_or_has_more_workers_than_partitions(volume):
    made = plan(volume, costs := load(None))
    for name, stages in POOLS.items():
        used = volume.files_a_second * sum(volume.each(costs.stages[stage]) for stage in stages)
        assert used <= 0.7501 * made.pools[name].replicas
        topics = [topic for stage in stages if stage in STAGE_INPUTS for topic in STAGE_INPUTS[stage].topics]
        assert all(made.partitions[topic] >= made.pools[name].replicas for topic in topics)


@given(volumes)
def test_only_the_optional_stages_topics_are_left_out(volume):
    needed = {
        topic for stage, inlet in STAGE_INPUTS.items() if stage not in tuple(Enrichment) for topic in inlet.topics
    }
    assert plan(volume, load(None)).partitions.keys() == needed


def test_the_command_prints_the_plan_and_names_a_wrong_file(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["plan", "300000", *arguments])

    usual, burst = (json.loads(run("--json", "--peak", peak).stdout) for peak in ("1", "15"))
    assert burst["pools"]["ocr"]["cores"] == pytest.approx(15 * usual["pools"]["ocr"]["cores"])
    assert burst["bytes_a_day"] == usual["bytes_a_day"]
    assert "4,500,000 pages a day" in (said := run().stdout)
    in_all = sum(count * (1 if name in ("pages-open", "batched") else 3) for name, count in usual["partitions"].items())
    assert f"which makes {in_all} in all" in said
    (tmp_path / "costs.json").write_text("{}")
    assert isinstance(run("--costs", str(tmp_path / "costs.json")).exception, Refused)
