"""A list's priority and cut-off columns."""

import csv
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, strategies as st
from openpyxl import Workbook

from awbflow.domain.errors import Refused
from awbflow.domain.shipment_list import DateOrder, Urgency
from awbflow.lists.parse.dates import Moment, readings, with_year
from awbflow.lists.parse.priorities import is_priority
from devstack.samples import awb
from tests.support.list_files import read_list

A, B, C = awb(1), awb(2), awb(3)
TORONTO = ZoneInfo("America/Toronto")


def at(month, day, hour=0, minute=0, zone=TORONTO):
    return datetime(2031, month, day, hour, minute, tzinfo=zone)


@pytest.fixture
def read(tmp_path):
    def written(*rows, encoding="utf-8", **layout):
        with (tmp_path / "awbs.csv").open("w", newline="", encoding=encoding) as file:
            csv.writer(file).writerows(rows)
        return read_list(tmp_path / "awbs.csv", zone=TORONTO.key, **layout)

    return written


def cut_offs(listed):
    return {number: urgency.cut_off for number, urgency in listed.urgencies.items()}


@pytest.mark.parametrize(
    ("meaning", "cells"),
    [
        (True, ["Y", "yes", " x ", "High", "URGENT!", "PER", "per", "COL PEF", "Sí", "oui", "是", "✓", True, 1.0]),
        (False, ["", "-", "N", "no", "not urgent", "Low", "n/a", "Não", "GEN", "ELI,HEA", False, 0.0]),
        (None, ["ask Ms Okafor", "per kg", "maybe", 7.0]),
    ],
)
def test_priorities_as_people_keep_them(meaning, cells):
    assert [is_priority(cell) for cell in cells] == [meaning] * len(cells)


@given(st.datetimes(datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2099-12-31")))
def test_every_spelling_of_a_time_gives_it(when):
    when = when.replace(second=0, microsecond=0)
    days = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%y", "%d %b %Y", "%d-%b-%y", "%d%b%y", "%a, %B %d, %Y", "%Y%m%d"]
    clocks = [" %H:%M", "T%H:%M:%S", " %Hh%M", " %I:%M %p", ", %H.%M Uhr", " %H%M"]
    meant = {readings(when.strftime(day + clock))[DateOrder.DMY] for day in days for clock in clocks}
    assert meant == {Moment(when.date(), when.time())}


@given(st.text("0123456789 -/.:+ampdecjanzT年", max_size=30) | st.floats() | st.timedeltas() | st.text())
def test_no_cell_breaks_the_reading_of_times(cell):
    assert all(moment.day or moment.clock for moment in readings(cell).values())


def test_a_day_without_a_year_is_the_nearest():
    moment = readings("02JAN 1600")[DateOrder.DMY]
    assert (with_year(moment.day, date(2030, 12, 30)), moment.clock) == (date(2031, 1, 2), time(16))


@pytest.mark.parametrize(
    ("headers", "encoding"),
    [
        (["AWB", "Priority (Y/N)", "Cut-off date/time"], "utf-8"),
        (["LTA", "Priorité", "Heure limite"], "cp1252"),
        (["LTA", "Priorité", "Échéance"], "utf-8"),
        (["Frachtbrief", "PRIORITÄT", "Annahmeschluss"], "utf-8-sig"),
        (["Guía", "Urgente", "Fecha límite"], "utf-8"),
        (["运单号", "优先级", "截单时间"], "utf-16"),
        (["运单号", "加急", "截止时间"], "utf-8"),
    ],
)
def test_the_columns_are_found_by_header_and_times_are_in_the_sites_zone(read, headers, encoding):
    listed = read(headers, [A, "x", "2031-07-01 16:00"], [B, "", "2031-01-05T09:00Z"], [C], encoding=encoding)
    assert (listed.numbers, listed.warnings) == ({A, B, C}, ())
    assert listed.urgencies == {A: Urgency(True, at(7, 1, 20, zone=UTC)), B: Urgency(False, at(1, 5, 9, zone=UTC))}


def test_the_columns_can_be_named_or_turned_off(read):
    rows = ["AWB", "Hot", "By", "Priority"], [A, "y", "2031-07-01", "n"], [B, "n", "", "y"]
    assert read(*rows, priority_column="hot", cut_off_column="C").urgencies == {A: Urgency(True, at(7, 1))}
    assert read(*rows, priority_column="").urgencies == {}
    with pytest.raises(Refused, match='no column "ETD" for --cut-off-column'):
        read(*rows, cut_off_column="ETD")


def test_day_and_month_are_never_guessed(read):
    rows = ["AWB", "Cut-off"], [A, "01/02/2031 16:00"], [B, "03/03/2031"]
    unsure = read(*rows)
    assert (unsure.numbers, cut_offs(unsure)) == ({A, B}, {B: at(3, 3)})
    assert unsure.warnings[0].endswith("or give --date-order dmy, mdy or ymd): row 2 (01/02/2031 16:00)")
    assert cut_offs(read(*rows, date_order=DateOrder.MDY))[A] == at(1, 2, 16)
    assert cut_offs(read(*rows, [C, "31/01/2031"]))[A] == at(2, 1, 16)
    assert cut_offs(read(*rows, [C, "1/31/2031"]))[A] == at(1, 2, 16)
    assert A not in cut_offs(read(*rows, [C, "1/31/2031"], [awb(4), "31/1/2031"]))


def test_dots_put_the_day_first_unless_the_column_shows_otherwise(read):
    rows = ["AWB", "Cut-off"], [A, "01.02.2031"]
    assert (cut_offs(read(*rows))[A], cut_offs(read(*rows, [B, "01.31.2031"]))[A]) == (at(2, 1), at(1, 2))


def test_a_bad_value_is_reported_by_row_and_its_number_stays(read):
    listed = read(["AWB", "Priority", "Cut-off"], [A, "ask Ms Okafor", "2031-02-30"], [B, "y", "ask Ms Okafor"])
    assert (listed.numbers, listed.urgencies) == ({A, B}, {B: Urgency(True)})
    assert [warning.rpartition(": ")[2] for warning in listed.warnings] == ["row 2", "row 2 (2031-02-30), row 3"]


def test_a_number_on_several_rows_has_any_priority_and_the_earliest_cut_off(read):
    rows = [A, "", "2031-01-02"], [A, "y", "2031-01-03"], [A, "n", "2031-01-01"], [A, "", ""]
    assert read(["AWB", "Priority", "Cut-off"], *rows).urgencies == {A: Urgency(True, at(1, 1))}


def test_a_header_can_say_utc(read):
    assert cut_offs(read(["AWB", "Cut-off (UTC)"], [A, "2031-01-02 10:00"])) == {A: at(1, 2, 10, zone=UTC)}


def test_a_workbooks_dates_and_times_in_one_column_or_two(tmp_path):
    book = Workbook()
    rows = [A, date(2031, 5, 6), time(16, 30)], [B, 47974.25], [C, None, time(9)]
    for row in (["AWB", "Cut-off date", "Cut-off time"], *rows):
        book.active.append(row)
    book.save(tmp_path / "awbs.xlsx")
    before = datetime.now(TORONTO)
    listed = read_list(tmp_path / "awbs.xlsx", zone=TORONTO.key)
    times = cut_offs(listed)
    assert (times[A], times[B], times[C].astimezone(TORONTO).time()) == (at(5, 6, 16, 30), at(5, 6, 6), time(9))
    assert timedelta(minutes=-1) < times[C] - before < timedelta(hours=25)
    assert listed.warnings == ("1 entry with a cut-off time but no date, taken to be the next such time: Sheet row 4",)
