"""Business hours as people write them, such as `Mon-Fri 09:00-17:00; Sat 10am-2pm`."""

import re
from itertools import groupby

from domain.errors import Invalid
from domain.intervals import joined
from domain.sla.calendar import ALL_WEEK, MINUTES_A_DAY, Week, Window

ALWAYS = "24/7"

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}
_NOON = 12 * 60
_TO = r"\s*(?:[-\u2013\u2014]|\bto\b)\s*"
_TIME = r"([0-9]{1,2})(?:[:.]([0-9]{2}))?(?: ?([ap])m\b)?"
_PIECE = re.compile(rf"(?:([a-z]+)(?:{_TO}([a-z]+))?|{_TIME}{_TO}{_TIME})[\s,;:]*")
_FORM = f"hours must be like Mon-Fri 09:00-17:00; Sat 10:00-14:00, or {ALWAYS}"


def read_hours(text: str) -> Week:
    text = text.strip().lower()
    if text in (ALWAYS, "24x7"):
        return ALL_WEEK
    windows: list[list[Window]] = [[] for _ in _DAYS]
    days: list[int] = []
    position, days_have_hours = 0, False
    while piece := _PIECE.match(text, position):
        position = piece.end()
        if piece[1]:
            named = _days(piece[1], piece[2])
            days, days_have_hours = named if days_have_hours else days + named, False
        elif days:
            opens, closes = _window(piece)
            days_have_hours = True
            for day in days:
                windows[day].append((opens, min(closes, MINUTES_A_DAY)))
                if closes > MINUTES_A_DAY:
                    windows[(day + 1) % 7].append((0, closes - MINUTES_A_DAY))
        else:
            break
    if position < len(text) or not days_have_hours:
        raise Invalid(_FORM)
    return tuple(tuple(joined(day)) for day in windows)


def _days(first: str, last: str | None) -> list[int]:
    if first in _GROUPS and not last:
        return list(_GROUPS[first])
    start, end = _day(first), _day(last or first)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(name: str) -> int:
    matching = [number for number, day in enumerate(_DAYS) if day.startswith(name)]
    if len(matching) != 1:
        raise Invalid(f"“{name}” is not a day of the week; {_FORM}")
    return matching[0]


def _window(piece: re.Match[str]) -> Window:
    """One that runs past midnight closes after more minutes than a day has."""
    typed, opening, closing = piece[0].strip(" ,;:\r\n"), piece.group(3, 4, 5), piece.group(6, 7, 8)
    opens, closes = _minutes(typed, *opening), _minutes(typed, *closing)
    lacks_half_of_day = closing[2] == "p" and not opening[2] and opens + _NOON < closes
    may_mean_afternoon = not closing[2] and 0 < closes < opens <= _NOON
    if lacks_half_of_day or may_mean_afternoon:
        raise Invalid(f"“{typed}” can be read in two ways; write it like 09:00-17:00 or 9am-5pm")
    if opens == MINUTES_A_DAY or opens == closes != 0:
        raise Invalid(f"“{typed}” is no span of time; a whole day is 00:00-24:00")
    return opens, closes if closes > opens else closes + MINUTES_A_DAY


def _minutes(typed: str, hour: str, minute: str | None, half: str | None) -> int:
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > MINUTES_A_DAY or (half and not 1 <= hours <= 12):
        raise Invalid(f"“{typed}” has a time that no clock shows")
    if half:
        hours = hours % 12 + (12 if half == "p" else 0)
    return hours * 60 + minutes


def write_hours(week: Week) -> str:
    if week == ALL_WEEK:
        return ALWAYS
    parts = []
    for windows, alike in groupby(range(7), key=week.__getitem__):
        first, *others = (_DAYS[day][:3].capitalize() for day in alike)
        if windows:
            times = ", ".join(f"{_clock(opens)}-{_clock(closes)}" for opens, closes in windows)
            parts.append(f"{'-'.join([first, *others[-1:]])} {times}")
    return "; ".join(parts)


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"
