import pytest

from awbflow.domain.errors import Conflict
from awbflow_admin import locks


def test_a_lock_is_taken_only_within_its_block(tmp_path):
    with locks.try_lock(tmp_path, locks.WORK) as is_ours:
        assert is_ours
        assert [locks.is_taken(tmp_path, name) for name in locks.EVERY] == [True, False, False]
    assert not locks.is_taken(tmp_path, locks.WORK)


def test_a_refusal_gives_back_the_locks_that_were_got(tmp_path):
    with locks.held(tmp_path, locks.BACKUP):
        with pytest.raises(Conflict, match="is backing up or restoring"), locks.held(tmp_path, *locks.EVERY):
            pass
        assert not locks.is_taken(tmp_path, locks.WORK)
