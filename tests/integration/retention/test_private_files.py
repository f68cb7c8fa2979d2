"""What holds originals, the database or keys is its owner's alone, and the output is everyone's."""

import os
import stat
from pathlib import Path

import pytest

from awbflow.decisions import results_file
from awbflow_admin import deployment
from awbflow_admin.doctor import keys
from awbflow_admin.recovery import tar
from devstack.samples import awb, invoice
from tests.support.commands import command
from tests.support.recovery import back_up, restore


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(*paths):
    return [stat.S_IMODE(path.stat().st_mode) for path in paths]


def state_of(home):
    return home / ".awbflow", home / ".awbflow/objects", home / ".awbflow/awbflow.sqlite"


def test_a_new_folder_keeps_its_state_private(tmp_path):
    deployment.embedded(home := tmp_path / "new" / "out").database.close()
    assert modes(home.parent, home, *state_of(home)) == [0o755, 0o755, 0o700, 0o700, 0o600]


def test_any_command_closes_an_open_folder_and_the_output_stays_readable(small_station):
    station, home = small_station, small_station.ports.home
    for path in state_of(home):
        path.chmod(0o755 if path.is_dir() else 0o644)
    command(station.ports, "sites list")
    assert modes(*state_of(home)) == [0o700, 0o700, 0o600]
    with station.live(delivering=True):
        station.take("filed.pdf", invoice(awb(1)))
        station.take("case.pdf", invoice(awb(99)))
    results_file.write(station.ports)
    assert set(modes(home / "results.jsonl", *station.out.glob("*/*.pdf"))) == {0o644}
    assert set(modes(*station.out.glob("[A-Z]*"))) == {0o755}


def test_doctor_says_so_where_it_cannot_be_closed(embedded, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (embedded.home / ".awbflow").chmod(0o755)
    monkeypatch.setattr(Path, "chmod", refuse)
    command(embedded, "sites list")
    said = [one.text for one in keys.examine(embedded.objects.keyring, deployment.Settings(), embedded.home)]
    assert any("Other accounts may open" in text for text in said)


def test_backups_and_what_a_restore_unpacks_are_private(embedded, tmp_path_factory, monkeypatch):
    vault = tmp_path_factory.mktemp("vault") / "nightly"
    (first := back_up(embedded, vault)).chmod(0o644)  # as after a careless copy
    (other := vault / "someone's.tar").touch()
    second = back_up(embedded, vault)
    assert modes(vault, first, second, other) == [0o700, 0o600, 0o600, 0o644]

    home, unpack, seen = vault.with_name("restored"), tar.unpack, []
    (home / ".awbflow").mkdir(parents=True)
    monkeypatch.setattr(tar, "unpack", lambda *given: seen.extend(modes(home / ".awbflow")) or unpack(*given))
    restore(second, home, "--no-later-erasures")
    assert (seen, modes(home, *state_of(home))) == ([0o700], [0o755, 0o700, 0o700, 0o600])
