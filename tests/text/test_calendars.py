from datetime import date, timedelta

import jdatetime

from gate.text.calendars import in_other_calendar


def test_every_day_of_two_centuries_agrees_with_an_independent_implementation():
    day = date(1921, 3, 21)
    while day.year < 2100:
        other = jdatetime.date.fromgregorian(date=day)
        gregorian, solar = (day.year, day.month, day.day), (other.year, other.month, other.day)
        assert in_other_calendar(gregorian, solar=False) == solar
        assert in_other_calendar(solar, solar=True) == gregorian
        day += timedelta(days=1)


def test_a_day_that_the_year_lacks_has_no_counterpart():
    assert in_other_calendar((1403, 12, 30), solar=True) == (2025, 3, 20)
    assert in_other_calendar((1404, 12, 30), solar=True) is None
    assert in_other_calendar((2027, 2, 29), solar=False) is None
