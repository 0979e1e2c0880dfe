"""A field's values as years and dates, read without guessing, and as periods or categories."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from dateutil.parser import parse

from mpsg_gensim._base.checks import whole_number
from mpsg_gensim._io.json_text import plain

STEPS = "year", "month", "day", "category"
_MOST_GROUPS = 100_000
MONTH_FIRST, DAY_FIRST = 0, 1
_YEAR = re.compile(r"(?!0+\b)(\d{1,4})(\.0+)?")  # A column of years with a blank becomes floats.
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?")
# What fills the parts that a date leaves out. The years differ, so that a missing one shows.
_EARLIEST, _LATEST = datetime(4, 1, 1), datetime(8, 12, 31)


class Span(NamedTuple):
    """The first and last days of a year, a month or a day."""

    first: date
    last: date


class Dating(NamedTuple):
    """A date as it reads `MONTH_FIRST` and `DAY_FIRST`. These differ for one such as 3/4/2020."""

    spans: tuple[Span, Span]
    proves: int | None = None  # The order that it must be in, as 25/4/2020 must be `DAY_FIRST`.


def value_text(value: Any) -> str:
    """A value as the name of its category; empty if it is missing."""
    return "" if (value := plain(value)) is None else str(value).strip()


def read_date(value: Any) -> Dating | None:
    """None for what is no year or date. `ValueError` if the century is left out."""
    # All the times of one day share an entry in the cache.
    return _read(_CLOCK.sub("01:00", value_text(value)).replace("_", " "))


def date_order(ambiguous: Any, proved: Iterable[int | None]) -> int:
    """How to read the date `ambiguous`, given what each of its field's dates `proves`."""
    if len(orders := {order for order in proved if order is not None}) == 1:
        return orders.pop()
    one, other = (span.first for span in read_date(ambiguous).spans)  # type: ignore[union-attr]
    raise ValueError(
        f"the date {value_text(ambiguous)!r} may be {one} or {other}, and the other dates do not "
        "settle which; write dates as year-month-day"
    )


@lru_cache(1 << 15)
def _read(text: str) -> Dating | None:
    if year := _YEAR.fullmatch(text):
        return Dating((Span(date(int(year[1]), 1, 1), date(int(year[1]), 12, 31)),) * 2)
    if not (span := _span(text, day_first=False)):
        return None
    if f"{span.first.year:04}" not in text:
        if span.first.month != span.last.month:  # A mere number, such as 45.5.
            return None
        raise ValueError(f"the date {text!r} has no century; write its year in four digits")
    if not (numbers := re.search(r"(?<![\d:./-])(\d\d?)[ ./-]+(\d\d?)[ ./-]+\d{4}", text)):
        return Dating((span, span))
    if max(first := int(numbers[1]), int(numbers[2])) > 12:
        return Dating((span, span), DAY_FIRST if first > 12 else MONTH_FIRST)
    return Dating((span, _span(text, day_first=True) or span))


def _span(text: str, day_first: bool) -> Span | None:
    try:
        first, last = (
            parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (_EARLIEST, _LATEST)
        )
    except (ValueError, OverflowError):
        return None
    return Span(first, last) if first.year == last.year else None


class IsoDate(str):
    """A month or a day, such as "2020-03", as against a category that looks like one."""


def is_period(group: Any) -> bool:
    return isinstance(group, int | IsoDate)


def group_name(group: Any) -> str:
    return "(no value)" if group is None else str(group)


class Grouping:
    """Call `place` with each document's value, and then `groups`.

    Only the last date may tell whether 3/4/2020 was in March or April. So documents are put in
    *cells*, which have a period for each reading, and cells join into groups at the end.
    """

    def __init__(self, step: int | str | None) -> None:
        if isinstance(step, str) and step not in STEPS:
            raise ValueError(f"step must be a number of years or one of {STEPS}, not {step!r}")
        self._years = 1 if isinstance(step, str | None) else whole_number("step", step, 1)
        self._unit = step if isinstance(step, str | None) else "year"
        self._is_inferred, self._first = step is None, ""
        self._cells: dict[Any, int] = {}
        self._ambiguous, self._proved = "", set[int | None]()

    def place(self, value: Any) -> tuple[int, int, int]:
        """The number of its cell, and of its first day as read month first and day first."""
        key: Any = value_text(value) or None
        days = [0, 0]
        if key and self._is_inferred:
            self._infer_unit(key)
        if key and self._unit != "category":
            if not (dating := read_date(key)):
                raise ValueError(f"{key!r} is no year or date; correct it, or leave it blank")
            self._proved.add(dating.proves)
            if dating.spans[0] != dating.spans[1]:
                self._ambiguous = self._ambiguous or key
            days = [span.first.toordinal() for span in dating.spans]
            key = tuple(self._period(span, key) for span in dating.spans)
        _check_size(cell := self._cells.setdefault(key, len(self._cells)))
        return cell, days[0], days[1]

    @property
    def order(self) -> int:
        """Which reading of the dates holds."""
        return date_order(self._ambiguous, self._proved) if self._ambiguous else MONTH_FIRST

    def groups(self) -> dict[Any, list[int]]:
        """The cells of each group, in order and with empty periods. Last is None, for no value."""
        keys = [key for key in self._cells if key is not None]
        if self._unit == "category" or not keys:
            groups = {name: [self._cells[name]] for name in sorted(keys, key=_naturally)}
        else:
            order, cells = self.order, defaultdict(list)
            for key in keys:
                cells[key[order]].append(self._cells[key])
            _check_size(len(periods := range(min(cells), max(cells) + 1, self._years)))
            groups = {self._name(period): cells[period] for period in periods}
        return groups | ({None: [self._cells[None]]} if None in self._cells else {})

    def _infer_unit(self, text: str) -> None:
        is_date = read_date(text) and re.search(r"\d{4}", text)  # A rating of 5 is no year.
        unit = "year" if is_date else "category"
        self._unit, self._first = self._unit or unit, self._first or text
        if unit != self._unit:
            raise ValueError(
                f"only one of {self._first!r} and {text!r} is a year or date; correct the other or "
                "leave it blank, or give the step: a number of years, or 'category'"
            )

    def _period(self, span: Span, text: str) -> int:
        if self._unit == "year":
            return span.first.year // self._years * self._years
        first, last = (
            day.toordinal() if self._unit == "day" else 12 * day.year + day.month - 1
            for day in span
        )
        if first != last:
            raise ValueError(f"{text!r} names no {self._unit}; take a longer step")
        return first

    def _name(self, period: int) -> int | str:
        if self._unit == "month":
            return IsoDate(f"{period // 12:04}-{period % 12 + 1:02}")
        return period if self._unit == "year" else IsoDate(date.fromordinal(period))


def _check_size(groups: int) -> None:
    if groups > _MOST_GROUPS:
        raise ValueError(
            f"there are over {_MOST_GROUPS:,} groups; take a longer step, or another field"
        )


def _naturally(name: str) -> list[Any]:
    """A key by which 9 comes before 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
