"""Each of compose.yaml's services, run from its own dependency set on real servers."""

import json
import re
import shutil
from contextlib import ExitStack
from functools import partial

import httpx
import pytest
import yaml

from awbflow.infra.encryption.master_keys import new_key
from awbflow_admin.wiring import Service
from devstack import demo
from devstack.paperless import Paperless
from devstack.ports import HOST
from devstack.process import Process
from devstack.prometheus import program
from devstack.samples import awb, invoice, scanned
from devstack.scripted_model import ScriptedModel
from devstack.servers import Servers, start_together
from ops.chaos.bucket import in_the_clear
from ops.chart.schema import CHART
from ops.checks import images
from ops.checks.charts import pods, render
from ops.checks.images import ROOT, Container, inside, run
from tests.support.basics import eventually
from tests.support.product import lines, names, printed

pytestmark = pytest.mark.timeout(1800)
IMPORT_ALL = """
import importlib, pkgutil, sys
for module in pkgutil.walk_packages(importlib.import_module(sys.argv[1]).__path__, sys.argv[1] + "."):
    importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def trial():
    return images.compose(new_key())


@pytest.fixture(scope="module")
def servers():
    with Servers.start() as running:
        yield running


@pytest.fixture(scope="module")
def programs(tmp_path_factory, servers):
    root = tmp_path_factory.mktemp("images")
    yield images.build(root, list(Service))
    shutil.rmtree(root)


def image_of(entry):
    return entry["build"]["args"]["SERVICE"]


def test_compose_runs_the_charts_pools_and_opens_only_loopback(trial):
    charted = {name: pod["containers"][0] for name, pod in pods(render("many-sites")).items() if name != "setup"}
    ours = {name: entry for name, entry in trial.items() if "build" in entry and name != "setup"}
    assert {name: entry["command"] for name, entry in ours.items()} == {
        name: one["args"] for name, one in charted.items()
    }
    assert all(f"/{image_of(entry)}:" in charted[name]["image"] for name, entry in ours.items())
    assert {port["host_ip"] for entry in trial.values() for port in entry.get("ports", ())} == {HOST}
    bound = [one["source"] for entry in trial.values() for one in entry.get("volumes", ()) if one["type"] == "bind"]
    assert [source for source in bound if not (ROOT / source).exists()] == []


def test_the_trial_encrypts_once_it_has_a_key_which_the_monitor_does_not_get(trial):
    def keyed(services):
        return {name for name, entry in services.items() if entry.get("environment", {}).get("AWBFLOW_MASTER_KEY")}

    assert keyed(trial) == {name for name, entry in trial.items() if "build" in entry} - {"monitor"}
    assert "MASTER_KEY" not in str(trial["monitor"])
    assert keyed(images.compose("")) == set()


def test_the_trials_prometheus_loads_the_rules_and_looks_for_every_pool(tmp_path):
    config = shutil.copy(ROOT / "ops/trial/prometheus.yaml", tmp_path)
    shutil.copy(CHART / "files/rules.yaml", tmp_path)
    assert "rules found" in run(program("promtool"), "check", "config", config)
    (job,) = yaml.safe_load((tmp_path / "prometheus.yaml").read_text())["scrape_configs"]
    assert set(job["dns_sd_configs"][0]["names"]) == set(pods(render("many-sites"))) - {"setup"}


@pytest.mark.parametrize("service", Service)
def test_every_module_of_a_service_imports(programs, service):
    """Sandbox children's jobs too, which nothing else imports."""
    (package,) = (ROOT / "services" / service).glob("awbflow_*")
    run(programs[service] / "python", "-I", "-c", IMPORT_ALL, package.name, env=inside(programs[service], {}))


@pytest.mark.parametrize("service", ["ocr", "dedup", "batch", "console"])
def test_those_that_open_clean_copies_can_make_one_again(programs, service):
    run(
        programs[service] / "python",
        "-I",
        "-c",
        "import awbflow.documents.pages.clean_copy",
        env=inside(programs[service], {}),
    )


def test_another_services_modules_do_not(programs):
    with pytest.raises(AssertionError, match=r"No module named '(?!awbflow)"):
        run(programs["match"] / "python", "-I", "-c", IMPORT_ALL, "awbflow_render")


class Stack:
    def __init__(self, root, trial, programs, servers):
        self.root, self.programs = root, programs
        here = servers.environment("images") | {"AWBFLOW_BATCH_WAIT_SECONDS": "2"}
        self.settings = trial["setup"]["environment"] | here
        self.site = root / "shares" / "default"
        self.pools = {
            name: Container(name, root, programs[image_of(entry)], entry["command"], entry["environment"] | here)
            for name, entry in trial.items()
            if "build" in entry and name != "setup"
        }

    def set_up(self, entry):
        script = entry["command"][0].replace("/shares", str(self.root / "shares"))
        shell, *options = entry["entrypoint"]
        return run(shutil.which(shell), *options, script, env=inside(self.programs[image_of(entry)], self.settings))

    def awbflow(self, service, *arguments, **options):
        assert [name for name, pool in self.pools.items() if not Process.recorded(pool.pid_file)] == [], "these died"
        own = self.programs[service]
        return run(own / "awbflow", *arguments, env=inside(own, self.settings), cwd=self.root, **options)

    def client(self, pool):
        return httpx.Client(base_url=f"http://{HOST}:{self.pools[pool].port}", trust_env=False, timeout=120)


@pytest.fixture(scope="module")
def stack(tmp_path_factory, trial, programs, servers):
    stack = Stack(tmp_path_factory.mktemp("stack"), trial, programs, servers)
    for _ in range(2):  # as on each `docker compose up`
        assert '"name": "default"' in stack.set_up(trial["setup"])
    with ExitStack() as cleanup:
        for pool in stack.pools.values():
            cleanup.callback(pool.kill)
        start_together(stack.pools.values())
        yield stack


@pytest.fixture(scope="module")
def results(stack):
    """Of files that came by command, by HTTP and by the hot folder, once all are decided."""
    console = partial(stack.awbflow, "console")
    demo.draw(stack.root / "demo")
    with (stack.root / "demo/awbs.xlsx").open("rb") as sheet:
        console("awbs", "import", "/dev/stdin", stdin=sheet)
    console("submit", "demo/documents")
    key = console("keys", "create", "--scope=submit", "--scope=manage").strip()
    with stack.client("ingress") as api:
        api.headers["Authorization"] = f"Bearer {key}"
        api.post("/v1/list", files={"file": ("more.csv", f"AWB\n{awb(300)}\n")}).raise_for_status()
        api.post("/v1/submissions", files={"file": ("posted.pdf", invoice(awb(300), seed=7))}).raise_for_status()
        api.get("/docs/assets/swagger-ui.css").raise_for_status()
    (stack.site / "inbox/hard.pdf").write_bytes(scanned(invoice(None, seed=8)))
    (stack.site / "inbox/again.pdf").write_bytes(scanned(invoice(awb(58), seed=2), turn=180))

    def decided():
        found = {one["file"]: one for one in lines(console("results"))}
        return found if len(found) == 8 and all(one["status"] != "pending" for one in found.values()) else None

    return eventually(decided, 600)


def test_text_and_scans_reach_a_delivered_batch(stack, results):
    assert {name: one["awb"] or one["status"] for name, one in results.items()} == {
        **dict.fromkeys(("invoice.pdf", "resent invoice.pdf"), awb(17)),
        **dict.fromkeys(("scan.pdf", "again.pdf"), awb(58)),
        **dict.fromkeys(("unlisted shipment.pdf", "hard.pdf"), "needs_review"),
        "scan sideways.pdf": awb(133),
        "posted.pdf": awb(300),
    }

    def is_delivered():
        every = lines(stack.awbflow("console", "results"))
        filings = [(one, filing) for one in every for filing in one["filings"]]
        batches = {f"{name}.{suffix}" for _, one in filings for name in one["batches"] for suffix in ("pdf", "tiff")}
        is_placed = all(filing["batches"] or one["duplicate_pages"] for one, filing in filings)
        return is_placed and set(names(stack.site / "folder/PENDING_PRINT")) == batches

    eventually(is_delivered, 600)
    pages = printed(stack.site / "folder")
    assert {number for number, _ in pages} == {awb(serial) for serial in (17, 58, 133, 300)}
    assert pages[awb(17), "1-1"] == 1
    assert in_the_clear(stack.settings) == []
    with stack.client("ocr-deep") as deep:
        assert re.search(r'^awbflow_events_total{[^}]*"done"[^}]*} [1-9]', deep.get("/metrics").text, re.MULTILINE)


def test_the_console_draws_and_compares_pages(stack, results):
    link = stack.awbflow("console", "users", "invite", "ana", "--role=administrator").strip()
    with stack.client("console") as browser:
        browser.follow_redirects = True
        password = dict.fromkeys(("password", "again"), "thirty cold crates of roses")
        browser.post(httpx.URL(link).path, data=password).raise_for_status()
        site = "/console/sites/default"
        case = f"{site}/cases/{results['unlisted shipment.pdf']['id']}"
        assert "unlisted shipment.pdf" in browser.get(case).raise_for_status().text
        address = browser.get(f"{case}/pages/1").json()["address"]
        assert browser.get(address).headers["content-type"].startswith("image/")

        def compared():
            scans = (results[name]["id"] for name in ("scan.pdf", "again.pdf"))
            return [
                one for scan in scans if (one := browser.get(f"{site}/repeats/{scan}/differences")).status_code != 404
            ]

        assert "html" in eventually(compared, 300)[0].raise_for_status().json()


def test_a_replay_runs_from_render(stack, results):
    report = stack.awbflow("console", "replay", "start", "--mode=what-if", "--stage=render", "--from=1h", timeout=600)
    assert "8 of 8 submissions replayed" in report
    assert "error" not in report


def test_an_operators_commands_run_in_the_console(stack, results):
    submission = results["scan.pdf"]["id"]
    for command in (
        *(f"{group} list" for group in ("sites", "batch", "actions", "dead-letters", "mail", "users")),
        *("policy show", "policy versions", "audit verify", "audit export audit.xlsx"),
        *("pause ocr", "resume ocr", f"explain {submission}"),
        *("encryption status", "encryption rotate", "erasures list", "erasures public-key", "holds list"),
    ):
        stack.awbflow("console", *command.split())
    assert submission in stack.awbflow("console", "tail", "matched", "--last=50")


def test_a_scan_from_paperless_is_filed_transcribed_and_tagged_there(stack, results):
    answer = json.dumps({"document_type": "Invoice", "correspondent": None, "tags": ["freight"]})
    with Paperless().serving() as paperless, ScriptedModel(lambda _: answer).serving() as model:
        (token := stack.root / "token").write_text(paperless.token)
        document = paperless.add(scanned(invoice(awb(17), seed=9)))
        stack.awbflow("console", "paperless", "set", paperless.url, "--token", f"file:{token}", "--send-text")
        stack.awbflow("console", "tagging", "set", model.url, "--model", model.model)
        stack.awbflow("tagging", "tagging", "check")
        stack.awbflow("ingress", "paperless", "check")
        stack.awbflow("ingress", "paperless", "backfill", "--yes")
        eventually(lambda: "freight" in paperless.shown(document)["tags"] and document.content, 300)
        assert awb(17)[-8:] in document.content.replace(" ", "")
        assert awb(17)[-8:] in json.dumps(model.requests[-1].json).replace(" ", "")
        stack.awbflow("console", "tagging", "remove")
        stack.awbflow("console", "paperless", "remove", "--drop-waiting")


@pytest.mark.parametrize("service", Service)
def test_status_and_doctor_run_in_every_image(stack, service):
    assert json.loads(stack.awbflow(service, "status", "--json"))
    assert "Failed: 0." in stack.awbflow(service, "doctor", "--service", service)


def test_no_service_has_met_an_error_or_written_where_it_stands(stack, results):
    for name, pool in stack.pools.items():
        assert not re.search(r'"level": ?"error"|attempt_failed|ModuleNotFound', pool.log.read_text()), name
        assert names(pool.folder) == [], name  # a pod's root is read-only
    assert [name for name, own in stack.programs.items() if (own.parent / "home").exists()] == []
