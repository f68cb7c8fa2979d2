import io
import os
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest

from awbflow.domain.errors import BadDocument, Failed, Unavailable
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.infra.sandbox import Sandbox, seccomp

pytestmark = pytest.mark.own_sandboxes
JOBS = "tests.unit.sandbox.jobs"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="other systems lack this guard")


@pytest.fixture
def make():
    with ExitStack() as stack:

        def sandbox(module=JOBS, jobs_per_child=100, **limits):
            return stack.enter_context(closing(Sandbox(module, Limits(**limits), jobs_per_child=jobs_per_child)))

        yield sandbox


def failure(sandbox, job, arguments=None, **options):
    with pytest.raises(Failed) as caught:
        sandbox.run(job, int, arguments, **options)
    return caught.value


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_sees_only_its_own_bytes(make):
    sandbox = make()
    for text in (b"a long first document " * 100_000, b"short"):
        output = io.BytesIO()
        assert sandbox.run("shout", int, {"times": 2}, source=io.BytesIO(text), output=output) == 2 * len(text)
        assert output.getvalue() == text.upper() * 2


def test_the_child_is_reused_and_then_replaced(make):
    sandbox = make(jobs_per_child=2)
    first, second, third = (sandbox.run("pid", int) for _ in range(3))
    assert first == second != third
    assert not psutil.pid_exists(first)
    sandbox.close()
    assert not psutil.pid_exists(third)


def test_a_child_killed_while_idle_costs_no_document_an_attempt(make):
    sandbox = make()
    child = psutil.Process(sandbox.run("pid", int))
    child.kill()
    wait_until(lambda: dead(child))
    assert sandbox.run("pid", int) != child.pid


def test_a_job_that_overruns_is_killed(make):
    sandbox = make(seconds=1)
    child = sandbox.run("pid", int)
    assert failure(sandbox, "spin").reason is Reason.TIME_LIMIT
    assert not psutil.pid_exists(child)
    assert sandbox.run("pid", int) != child


def test_each_page_restarts_the_clock_but_not_for_ever(make):
    sandbox = make(seconds=1.5)
    assert sandbox.run("plod", int, {"pages": 20, "seconds": 0.1}, steps=20) == 20
    assert failure(sandbox, "plod", {"pages": 10**9, "seconds": 0}, steps=20).reason is Reason.TIME_LIMIT


@linux_only
def test_memory_is_limited(make):
    sandbox = make(memory_bytes=200 * MEGABYTE)
    assert sandbox.run("hog", int, {"megabytes": 50}) == 50 * MEGABYTE
    assert failure(sandbox, "hog", {"megabytes": 250}).reason is Reason.MEMORY_LIMIT


@linux_only
def test_output_is_limited(make):
    assert failure(make(), "flood").reason is Reason.FILE_TOO_LARGE


def test_a_crash_is_a_failure_that_may_be_retried(make):
    sandbox = make()
    error = failure(sandbox, "crash")
    assert (type(error), error.reason) == (Failed, Reason.PROCESSING_FAILED)
    assert sandbox.run("pid", int)


def test_an_error_passes_on_its_type_but_no_text_or_output(make, capfd):
    sandbox, output, secret = make(), io.BytesIO(), "Jane Doe, 12 Harbour Road"
    child = sandbox.run("pid", int)
    told = "".join(
        traceback.format_exception(failure(sandbox, "complain", source=io.BytesIO(secret.encode()), output=output))
    )
    assert "ValueError at jobs.py:" in told
    assert secret not in told + "".join(capfd.readouterr())
    assert output.getvalue() == b""
    assert sandbox.run("pid", int) != child


def test_a_reply_of_the_wrong_type_is_refused(make):
    assert failure(make(), "environment").reason is Reason.PROCESSING_FAILED


def test_a_bad_document_reaches_the_caller(make):
    error = failure(make(), "turn_away")
    assert (type(error), error.reason) == (BadDocument, Reason.PASSWORD_PROTECTED)


def test_a_child_that_cannot_start_is_an_outage(make):
    with pytest.raises(Unavailable, match="no_such_jobs"):
        make("no_such_jobs").run("pid", int)


def test_a_missing_scratch_folder_is_an_outage(make, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(Unavailable):
        make().run("pid", int)


@linux_only
def test_a_disk_that_fills_under_the_child_is_an_outage(make, monkeypatch):
    class Full(io.FileIO):
        def truncate(self):
            return 0

    files = iter([tempfile.TemporaryFile(buffering=0), Full("/dev/full", "r+")])  # noqa: SIM115
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda buffering: next(files))
    with pytest.raises(Unavailable, match="scratch disk"):
        make().run("shout", int, {"times": 1}, source=io.BytesIO(b"page"))


def test_secrets_stay_behind(make, monkeypatch):
    monkeypatch.setenv("AWBFLOW_DATABASE_URL", "made-up")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    seen = make().run("environment", dict[str, str])
    assert "made-up" not in seen.values()
    assert seen["OMP_THREAD_LIMIT"] == seen["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.skipif(not seccomp.supported(), reason="needs seccomp")
@pytest.mark.parametrize("what", ["read", "create", "remove", "socket", "fork", "signal"])
def test_the_child_can_reach_nothing(make, tmp_path, what):
    path = tmp_path / "neighbour"
    path.write_text("another site's page")
    assert make().run("attempt", str, {"what": what, "path": str(path)}) == "EPERM"


@linux_only
def test_the_child_is_out_of_reach_of_ctrl_c(make):
    assert os.getpgid(make().run("pid", int)) != os.getpgid(0)


def test_the_child_outlives_the_thread_that_first_used_it(make):
    sandbox = make()
    with ThreadPoolExecutor(1) as pool:
        child = pool.submit(sandbox.run, "pid", int).result()
    sandbox.run("plod", int, {"pages": 1, "seconds": 0.2}, steps=1)
    assert sandbox.run("pid", int) == child


@linux_only
def test_a_busy_child_dies_with_its_parent():
    script = f"""
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox import Sandbox
sandbox = Sandbox({JOBS!r}, Limits(seconds=600))
print(sandbox.run("pid", int), flush=True)
sandbox.run("spin", int)
"""
    root = str(Path(__file__).parents[3])
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": root}
    ) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        try:
            idle = child.cpu_times().user
            wait_until(lambda: child.cpu_times().user > idle + 0.1)
            parent.kill()
            wait_until(lambda: dead(child))
        finally:
            parent.kill()
            with suppress(psutil.NoSuchProcess):
                child.kill()


def test_parents_import_no_parser():
    script = """
import sys, awbflow_render.renderer, awbflow_ocr.fast_reader, awbflow_batch.assemble
print(*sorted({"pymupdf", "cv2", "onnxruntime", "numpy"} & set(sys.modules)), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b""
