"""A cut-off that can be read in several ways is left out, and a time alone never lands in the past."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.errors import Refused
from awbflow.domain.shipment_list import DateOrder
from awbflow.domain.sites import Site
from awbflow.lists.parse import manual_entry, reader
from awbflow.lists.parse.ambiguous_dates import DateColumn, has_am_pm
from devstack.samples import awb
from tests.support.list_files import read_list

ZONE = ZoneInfo("America/Toronto")
NOW = datetime(2027, 1, 2, 17, 30, 20, tzinfo=ZONE)
SITE = Site("yyz", {}, zone=ZONE.key)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    for module in reader, manual_entry:
        monkeypatch.setattr(module, "now", lambda: NOW.astimezone(UTC))


@pytest.fixture
def first_of(tmp_path):
    def read(*cells, header="Cut-off", **layout):
        """The first row's cut-off in the site's zone, and the warnings."""
        lines = [f"AWB;{header}", *(f"{awb(n)};{cell}" for n, cell in enumerate(cells, 1))]
        (tmp_path / "awbs.csv").write_text("\n".join(lines))
        listed = read_list(tmp_path / "awbs.csv", zone=ZONE.key, **layout)
        found = listed.urgencies.get(awb(1))
        return found and f"{found.cut_off.astimezone(ZONE):%Y-%m-%d %H:%M}", " ".join(listed.warnings)

    return read


@pytest.mark.parametrize(
    "cell",
    ["27-01-05 16:00", "27/01/05", "27.01.05", "27-01-28", "01.05.2027 4:00 PM", "27JAN05", "05JAN 2030", "01.05"],
)
def test_it_is_left_out_of_a_file_with_a_warning_and_refused_if_typed(first_of, cell):
    at, warning = first_of(cell)
    assert (at, "kept without a cut-off" in warning, warning.endswith(f"row 2 ({cell})")) == (None, True, True)
    with pytest.raises(Refused, match="several ways"):
        manual_entry.cut_off(cell, SITE)


@pytest.mark.parametrize(
    ("cells", "told", "meant"),
    [
        (["27-01-05 16:00"], {"date_order": DateOrder.YMD}, "2027-01-05 16:00"),
        (["27-01-05 16:00"], {"header": "Cut-off (YY-MM-DD)"}, "2027-01-05 16:00"),
        (["01/05/2027"], {"header": "Cut-off (MM/DD/YYYY)"}, "2027-01-05 00:00"),
        (["01.05.2027 4:00 PM"], {"date_order": DateOrder.MDY}, "2027-01-05 16:00"),
        (["01.05.2027 4:00 PM", "01.15.2027 4:00 PM"], {}, "2027-01-05 16:00"),
        (["05.01.2027 16:00"], {}, "2027-01-05 16:00"),
        (["05.01.27 16:00"], {}, "2027-01-05 16:00"),
        (["27/01/27", "26/01/27"], {}, "2027-01-27 00:00"),
        (["05/01/27", "31/01/27"], {}, "2027-01-05 00:00"),
        (["05JAN 2030", "05JAN 1600"], {}, "2027-01-05 20:30"),
        (["5 Jan 2030"], {}, "2030-01-05 00:00"),
        (["05JAN27 1600"], {"date_order": DateOrder.YMD}, "2027-01-05 16:00"),
        (["05.01.2027;10.05"], {"header": "Cut-off date;Cut-off time"}, "2027-01-05 10:05"),
        (["01.05.2027;4:00 PM"], {"header": "Cut-off date;Cut-off time"}, None),
        (["27-01-05", "31/01/2027"], {}, None),
        (["18.05", "18.30"], {}, "2027-01-02 18:05"),
    ],
)
def test_the_column_its_header_or_the_owner_may_settle_it(first_of, cells, told, meant):
    assert first_of(*cells, **told)[0] == meant


@given(st.dates(date(2020, 1, 1), date(2031, 12, 31)), st.integers(-7, 30))
def test_no_spelling_of_a_near_day_is_read_as_another(today, ahead):
    day = today + timedelta(days=ahead)
    for form in "%y-%m-%d", "%y.%m.%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%m.%d.%Y 4 PM", "%d-%m-%Y", "%m-%d-%Y":
        cell = day.strftime(form)
        possible = DateColumn([cell], None, today, has_am_pm=has_am_pm([cell])).possible(cell)
        assert len(possible) > 1 or possible.pop().day == day, cell


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("16:00", "2027-01-03 16:00"),
        ("17:30", "2027-01-02 17:30"),
        ("6pm", "2027-01-02 18:00"),
        ("0100Z", "2027-01-02 20:00"),
    ],
)
def test_a_time_alone_is_the_next_such_time(first_of, cell, meant):
    assert first_of(cell)[0] == f"{manual_entry.cut_off(cell, SITE).astimezone(ZONE):%Y-%m-%d %H:%M}" == meant


def test_a_stale_row_does_not_hide_a_numbers_coming_cut_off(tmp_path):
    (tmp_path / "awbs.csv").write_text(f"AWB,Cut-off\n{awb(1)},2026-12-20\n{awb(1)},2027-01-04\n{awb(1)},2027-01-03")
    listed = read_list(tmp_path / "awbs.csv", zone=ZONE.key)
    assert listed.urgencies[awb(1)].cut_off == datetime.combine(date(2027, 1, 3), time(), ZONE)


def test_a_mistyped_date_settles_no_other(first_of):
    assert first_of("27-01-28 16:00", "27-02-30 16:00")[0] is None
