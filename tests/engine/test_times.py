from datetime import datetime, time, timedelta

import pytest

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.durations import moment_us
from defenseclaw_engine.events.filter import parse_filter


def moment(text, **options):
    return datetime.fromtimestamp(moment_us(text, **options) / 1e6)


@pytest.mark.parametrize(
    ("text", "days_ago", "clock"),
    [
        ("today", 0, time()),
        ("Yesterday", 1, time()),
        ("yesterday 14:00", 1, time(14)),
        ("yesterday 2pm", 1, time(14)),
    ],
)
def test_a_day_in_words(text, days_ago, clock):
    assert moment(text) == datetime.combine(datetime.now() - timedelta(days_ago), clock)


@pytest.mark.parametrize("hour", [0, 10, 23])
def test_a_time_of_day_is_the_last_one_that_has_passed(hour):
    found = moment(f"{hour}:00")
    assert found.time() == time(hour) and timedelta() <= datetime.now() - found < timedelta(1)


def test_a_time_of_day_can_be_on_another_moments_day():
    assert moment("15:00", on_day_of_us=moment_us("2026-03-04T14:00")) == datetime(2026, 3, 4, 15)


@pytest.mark.parametrize("text", ["", "10", "3/4/2026", "2026-02-30", "-2h", "soonish", "25:00"])
def test_what_is_no_time_or_could_be_two_is_refused(text):
    with pytest.raises(DefenseClawError, match="not a time"):
        moment_us(text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("since:yesterday 14:00 until:15:00 rm", 'since:"yesterday 14:00" until:15:00 rm'),
        ("since:2027-01-01 2 pm until:3 pm", "since:2027-01-01T14:00 until:15:00"),
        ("since:yesterday 404", 'since:yesterday "404"'),
    ],
)
def test_a_time_of_day_needs_no_quotes(typed, meant):
    assert parse_filter(typed) == parse_filter(meant)
