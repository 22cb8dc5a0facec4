"""Convert days between the Solar Hijri and the Gregorian calendar, by the arithmetic rule of 33-year cycles."""

from gate.system.memo import remembered

Date = tuple[int, int, int]  # a year, a month and a day

_YEARS_APART = 621
_ANCHOR_YEAR, _ANCHOR_MARCH_DAY = 1403, 20  # that year began on 20 March 2024


def _solar_leap_days_before(year: int) -> int:
    return (8 * year + 21) // 33


def _gregorian_leap_days_through(year: int) -> int:
    return year // 4 - year // 100 + year // 400


def _drift(year: int) -> int:
    return _solar_leap_days_before(year) - _gregorian_leap_days_through(year + _YEARS_APART)


def _dates(year: int, month_lengths: list[int]) -> list[Date]:
    return [(year, month, day) for month, length in enumerate(month_lengths, 1) for day in range(1, length + 1)]


def _gregorian_dates(year: int) -> list[Date]:
    february = 28 + _gregorian_leap_days_through(year) - _gregorian_leap_days_through(year - 1)
    return _dates(year, [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


@remembered(32, lambda year: 1)
def _counterparts(solar_year: int) -> dict[Date, Date]:
    """Pair the days of a Solar Hijri year with their Gregorian dates, both ways."""
    esfand = 29 + _solar_leap_days_before(solar_year + 1) - _solar_leap_days_before(solar_year)
    solar = _dates(solar_year, [31] * 6 + [30] * 5 + [esfand])
    year = solar_year + _YEARS_APART
    gregorian = _gregorian_dates(year) + _gregorian_dates(year + 1)
    first = gregorian.index((year, 3, _ANCHOR_MARCH_DAY + _drift(solar_year) - _drift(_ANCHOR_YEAR)))
    pairs = list(zip(solar, gregorian[first:], strict=False))
    return dict(pairs) | {other: one for one, other in pairs}


def in_other_calendar(date: Date, *, solar: bool) -> Date | None:
    """Convert a date, which is a Solar Hijri one if `solar`. Return nothing for a day that its year does not have."""
    if solar:
        return _counterparts(date[0]).get(date)
    solar_year = date[0] - _YEARS_APART
    return _counterparts(solar_year).get(date) or _counterparts(solar_year - 1).get(date)
