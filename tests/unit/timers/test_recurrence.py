from datetime import datetime, timedelta

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from earsight.timers.recurrence import Recurrence
from earsight.types import ToolError

START = datetime(2027, 12, 31, 9, 15)  # a Friday


def occurrences(repeat, count=3, start=START):
    found, moment = [], start
    while len(found) < count and (moment := Recurrence.parse(repeat).after(moment, start)):
        found.append(f"{moment:%m-%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        ("weekdays", ["01-03 09:15", "01-04 09:15", "01-05 09:15"]),
        ("Mon, fri 7:30 18:00", ["12-31 18:00", "01-03 07:30", "01-03 18:00"]),
        ("every 2 hours", ["12-31 11:15", "12-31 13:15", "12-31 15:15"]),
        ("every 2 weeks", ["01-14 09:15", "01-28 09:15", "02-11 09:15"]),
        ("monthly", ["01-31 09:15", "02-29 09:15", "03-31 09:15"]),
        ("daily until 2028-01-02", ["01-01 09:15", "01-02 09:15"]),
        ("RRULE:FREQ=MONTHLY;BYDAY=-1SU;BYHOUR=8", ["01-30 08:00", "02-27 08:00", "03-26 08:00"]),
        ("FREQ=DAILY;COUNT=2", ["01-01 09:15"]),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", []),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=MO", []),
    ],
)
def test_occurrences(repeat, expected):
    assert occurrences(repeat) == expected


@pytest.mark.parametrize(
    "repeat",
    ["", "often", "every 0 days", "daily weekly", "hourly 07:30", "monthly fri", "24:00",
     "daily until 2028-13-01", "until 2028-01-01", "FREQ=SECONDLY", "FREQ=DAILY;BYDAY=XX",
     "FREQ=DAILY;COUNT=99999", "FREQ=MINUTELY;BYSETPOS=9", "FREQ=DAILY;BYHOUR=25", "a=b=c"],
)  # fmt: skip
def test_what_is_not_understood_is_refused(repeat):
    with pytest.raises(ToolError):
        occurrences(repeat)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]),
    st.integers(1, 5),
    st.sampled_from(["", ";BYDAY=MO,TH", ";BYMONTH=2,3"]),
    st.datetimes(datetime(2025, 1, 1), datetime(2080, 1, 1)),
    st.timedeltas(timedelta(), timedelta(days=90)),
)
def test_skipping_periods_and_years_changes_no_answer(frequency, interval, part, start, later):
    rule = f"FREQ={frequency};INTERVAL={interval}{part}"
    expected = rrulestr(rule, dtstart=start).after(start + later)
    assert Recurrence.parse(rule).after(start + later, start) == expected
