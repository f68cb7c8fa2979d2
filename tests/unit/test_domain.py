from datetime import timedelta
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.backoff import after_failure, backoff, is_resting
from awbflow.domain.check_digits import check_digit
from awbflow.domain.filenames import base_name, copy_name
from awbflow.domain.formats import FEDEX
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason

names = st.text(st.characters() | st.sampled_from("./\\: \0\udc80"), max_size=400)


@pytest.mark.parametrize("awb", ["986578788855", "477179081230"])
def test_known_numbers_pass_with_only_their_own_check_digit(awb):
    assert [digit for digit in "0123456789" if FEDEX.passes(awb[:-1] + digit)] == [awb[-1]]


@given(st.from_regex(r"\A[0-9]{11}\Z"))
def test_the_check_digit_is_the_weighted_sum(serial):
    assert int(check_digit(serial)) == sum(int(d) * (3, 1, 7)[n % 3] for n, d in enumerate(serial)) % 11 % 10


@given(names)
def test_any_name_gives_one_plain_visible_file_on_any_system(sent):
    name = copy_name(base_name(sent))
    assert PurePosixPath(name).parts == PureWindowsPath(name).parts == (name,)
    assert name[0] not in ". -"
    assert name.isprintable()
    assert len(name.encode()) <= 200


@pytest.mark.parametrize(
    ("sent", "copied"),
    [
        ("scan 7.PDF", "scan 7.PDF"),
        ("Rechnung Müller (2).tif", "Rechnung Müller (2).tif"),
        ("../../etc/passwd", "passwd.bin"),
        ("invoice.pdf.exe", "invoice.pdf.exe.bin"),
        ("NUL.pdf", "_NUL.pdf"),
        ("=cmd|x<b>.pdf", "_cmd_x_b_.pdf"),
    ],
)
def test_a_copy_keeps_an_ordinary_name(sent, copied):
    assert copy_name(base_name(sent)) == copied


def test_every_reason_has_its_own_words():
    assert len({reason.in_words for reason in Reason}) == len(Reason)


@given(st.integers(1, 10_000))
def test_backoff_doubles_up_to_its_cap_with_jitter(attempt):
    delays = {backoff(attempt, first=1, most=300).total_seconds() for _ in range(5)}
    nominal = min(300, 2 ** (attempt - 1))
    assert len(delays) > 1
    assert all(nominal / 2 <= delay <= nominal for delay in delays)


def test_an_outage_rests_longer_each_time_or_as_long_as_was_asked():
    first = after_failure(None, 100, 1000)
    third = after_failure(after_failure(first, 100, 1000), 100, 1000)
    assert (first.failures, third.failures) == (1, 3)
    assert first.rests_until <= now() + timedelta(seconds=100) < third.rests_until
    assert after_failure(None, 1, 1, timedelta(hours=2)).rests_until > now() + timedelta(hours=1)
    assert [is_resting(one) for one in (None, after_failure(None, 0, 0), first)] == [False, False, True]
