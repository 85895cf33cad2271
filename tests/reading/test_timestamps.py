"""Times in every spelling, against Python's own calendar."""

from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from queryzoo.logs.read import read_log
from queryzoo.zoo.errors import QueryzooError

MOMENT = datetime(2024, 3, 14, 15, 9, 26, tzinfo=UTC)


def times(*cells, **options):
    return read_log(pa.table({"query": ["a"] * len(cells), "time": list(cells)}), **options).rows["time"].to_pylist()


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14 15:09:26",
        "2024-03-14T15:09:26Z",
        "2024-03-14T16:09:26.000000000+01:00",
        "2024-03-14 20:39:26 +0530",
        "2024-03-14 15:09:26,000 UTC",
        "2024-03-14 08:09:26 PDT",
        "2024-03-14 16:09:26 +0100 CET",
        "2024-03-14T16:09:26+01:00[Europe/Paris]",
        "2024/3/14 15:09:26",
        "2024年3月14日 15:09:26",
        "2024年3月14日 15时09分26秒",
        "2024-03-14 오후 3:09:26",
        "2024. 03. 14. 15:09:26",
        "14/03/2024 3:09:26 p.\xa0m.",
        "14.03.2024 um 15:09:26 Uhr",
        "14MAR2024:15:09:26",
        "14/03/2024 15:09:26",
        "14.03.24 15.09.26",
        "3/14/2024, 3:09:26\u202fPM",
        "14-Mar-24 15:09:26",
        "March 14th, 2024 at 3:09:26 p.m.",
        "Mar 14, 2024 @ 15:09:26.000",
        "[14/Mar/2024:10:09:26 -0500]",
        "Thu, 14 Mar 2024 15:09:26 GMT",
        "Thu Mar 14 15:09:26 UTC 2024",
        "Thu Mar 14 2024 16:09:26 GMT+0100 (Central European Standard Time)",
        "15:09:26 14/03/2024",
        "3:09:26 PM, 3/14/2024",
        "2024-03-14 15:09:26 Etc/UTC",
        "2024-03-14 16:09:26 Europe/Berlin",
        "2024-03-14T11:09:26[America/New_York]",
        "'2024-03-14 15:09:26",
        "'14/03/2024 15:09:26",
        "1,710,428,966",
        "1.710.428.966.000",
        "1\u202f710\u202f428\u202f966,00",
        "Donnerstag, 14. März 2024 um 15:09:26",
        "14-Mrz-24 15:09:26",
        "jeudi 14 mars 2024 à 15:09:26",
        "14 de marzo de 2024, 15:09:26",
        "20240314150926",
        "20240314T150926Z",
        "45365.6315509259",
        "45365,6315509259",
        "1710428966",
        "1.710428966e9",
        1710428966000,
        1710428966000000.0,
        1710428966000000000,
    ],
)
def test_spellings(cell):
    assert times(cell, None) == [MOMENT, None]


SPELLINGS = {
    "%Y-%m-%dT%H:%M:%S.%f%z": None,
    "%a, %d %b %Y %H:%M:%S.%f %z": None,
    "%B %d, %Y %I:%M:%S.%f %p %z": None,
    "%d/%m/%Y %H:%M:%S.%f %z": "day-first",
    "%m/%d/%y %I:%M:%S.%f %p%z": "month-first",
}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1),
    st.sampled_from(list(SPELLINGS)),
    st.integers(-48, 56),
)
def test_any_moment_survives_being_spelled(moments, spelling, quarters):
    moments = [moment.replace(tzinfo=timezone(timedelta(minutes=15 * quarters))) for moment in moments]
    assert times(*(moment.strftime(spelling) for moment in moments), time_format=SPELLINGS[spelling]) == moments


def test_one_column_may_mix_spellings_and_gaps():
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    assert times("2024-03-14T15:09:26Z", "1710428966000", "NULL", "0") == [MOMENT, MOMENT, None, epoch]


def test_each_row_may_have_its_own_zone_or_language():
    assert times("2024-03-14 16:09:26 Europe/Berlin", "2024-03-15 00:09:26 Asia/Tokyo", "1710428966") == [MOMENT] * 3
    found = times("1er août 2024", "2 DÉC. 2024", "3 juil. 2024", "4 ene 2024", "5. Okt. 2024")
    assert [(time.day, time.month) for time in found] == [(1, 8), (2, 12), (3, 7), (4, 1), (5, 10)]


def test_twelve_digits_start_with_a_whole_year():
    assert times("202403141509") == [MOMENT.replace(second=0)]


def test_the_zone_applies_to_times_that_name_none():
    zone = {"timezone": "America/Chicago"}
    cells = "2024-03-14 10:09:26", "2024-03-14T15:09:26Z", "1710428966", "2024-03-14 10:09:26 CDT"
    assert times(*cells, **zone) == [MOMENT] * 4
    assert times(datetime(2024, 3, 14, 10, 9, 26), **zone) == times(MOMENT, **zone) == [MOMENT]
    assert times("26s 09m 10h 14/03/24", time_format="%Ss %Mm %Hh %d/%m/%y", **zone) == [MOMENT]


def test_hours_that_daylight_saving_skips_or_repeats():
    found = times("2024-03-31 02:30", "2024-10-27 02:30", timezone="Europe/Paris")
    assert found == [datetime(2024, 3, 31, 1, tzinfo=UTC), datetime(2024, 10, 27, 0, 30, tzinfo=UTC)]


def test_date_and_time_in_two_columns():
    log = read_log(pa.table({"Date": ["14/03/2024"], "Time": ["3:09:26 PM"], "Query": ["a"]}))
    assert log.rows["time"].to_pylist() == [MOMENT]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2024", "02/02/2024"], {}, "'01/02/2024'.*--time-format day-first"),
        (["13/02/2024", "02/13/2024"], {}, "'02/13/2024'.*one order"),
        (["02/13/2024"], {"time_format": "day-first"}, "'02/13/2024'.*cannot be read"),
        (["23:48 01/03/2006"], {}, "--time-format day-first"),
        (["200614150926"], {}, "--time-format"),
        (["2024-03-14 10:09 Mars/Olympus"], {}, "no time zone 'Mars/Olympus'"),
        (["24-03-14"], {}, "year.*--time-format"),
        (["2024-02-30"], {}, "'2024-02-30'.*cannot be read"),
        (["2024-02-03 25:00"], {}, "cannot be read"),
        (["1.71043E+12"], {}, "cannot be read"),
        (["240314150926"], {}, "--time-format"),
        (["2024-03-14 10:09:26 IST"], {}, "--timezone"),
        (["2024-03-14"], {"timezone": "Mars/Olympus"}, "no time zone"),
        (["2024-03-14"], {"time_format": "yyyy-MM-dd"}, "not day-first, month-first or a pattern"),
    ],
)
def test_unclear_times_are_refused(cells, options, message):
    with pytest.raises(QueryzooError, match=message):
        times(*cells, **options)
