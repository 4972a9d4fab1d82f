"""How people say when. A time without a zone is in UTC."""

import re
from datetime import UTC, date, datetime, time, timedelta

from domain.errors import Invalid

_SPAN = re.compile(r"([0-9]{1,4}) ?([smhdw])(?: ago)?", re.IGNORECASE)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_FURTHEST = timedelta(days=3660)


def read_until(text: str, now: datetime) -> datetime:
    """One that has passed is now."""
    until = _read("until", text, now, direction=1)
    if until > now + _FURTHEST:
        raise Invalid("until must be within ten years")
    return max(until, now)


def read_past(field: str, text: str, now: datetime, day_means: time = time.min) -> datetime:
    """A span counts back from now."""
    try:
        return datetime.combine(date.fromisoformat(text.strip()), day_means, UTC)
    except ValueError:
        return _read(field, text, now, direction=-1)


def _read(field: str, text: str, now: datetime, direction: int) -> datetime:
    try:
        if span := _SPAN.fullmatch(text.strip()):
            return now + direction * timedelta(**{_UNITS[span[2].lower()]: int(span[1])})
        moment = datetime.fromisoformat(text.strip().upper())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        forms = "a time such as 2027-03-31T09:00:00Z, or a span such as 30m, 4h, 2d or 1w"
        raise Invalid(f"{field} must be {forms}") from None
