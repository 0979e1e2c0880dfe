from datetime import date, datetime

import pandas as pd
import pytest

from mpsg_gensim.analysis._groups import DAY_FIRST, MONTH_FIRST, date_order, read_date, value_text

DAY = date(1862, 12, 13), date(1862, 12, 13)
MONTH = date(1900, 2, 1), date(1900, 2, 28)
YEAR = date(1850, 1, 1), date(1850, 12, 31)
WRITTEN = {
    DAY: [
        *("1862-12-13", "1862/12/13", "18621213", "13.12.1862", "12/13/1862 3:15 PM"),
        *("13th of December, 1862", "december_13-1862", "Sat, 13 Dec 1862 23:59:59 -0500"),
        *("1862-12-13T23:30:00.5Z", datetime(1862, 12, 13, 9), pd.Timestamp("1862-12-13")),
    ],
    MONTH: ["1900-02", "2/1900", "Feb 1900", "FEBRUARY, 1900"],
    YEAR: [1850, 1850.0, "1850", " 1850\u00a0", "1850.0"],
}


@pytest.mark.parametrize(("span", "value"), [(s, v) for s in WRITTEN for v in WRITTEN[s]])
def test_dates_as_people_write_them(span, value):
    assert read_date(value).spans == (span, span)


@pytest.mark.parametrize(
    "value", ["Whig", "May", "Sat", "10:30", "1990s", "45.5", "-50", "0", "31/02/2020", "", None]
)
def test_other_values_are_no_dates(value):
    assert read_date(value) is None


@pytest.mark.parametrize("value", [None, float("nan"), pd.NA, pd.NaT, " "])
def test_missing_values_have_no_text(value):
    assert value_text(value) == ""


@pytest.mark.parametrize("value", ["13/4/62", "4-Mar-20", "May 45"])
def test_a_century_is_never_guessed(value):
    with pytest.raises(ValueError, match="no century"):
        read_date(value)


def test_a_year_in_front_is_followed_by_the_month():
    assert {span.first for span in read_date("2020-03-04").spans} == {date(2020, 3, 4)}


@pytest.mark.parametrize(
    ("other", "order", "day"),
    [("25/4/2020", DAY_FIRST, date(2020, 4, 3)), ("4/25/2020", MONTH_FIRST, date(2020, 3, 4))],
)
def test_another_date_settles_day_and_month(other, order, day):
    assert date_order("3/4/2020", [None, read_date(other).proves]) == order
    assert read_date("3/4/2020").spans[order].first == day


@pytest.mark.parametrize(
    "others", [[], ["2020-04-25", "25 April 2020"], ["25/4/2020", "4/25/2020"]]
)
def test_an_unsettled_date_is_an_error(others):
    with pytest.raises(ValueError, match="'3/4/2020' may be 2020-03-04 or 2020-04-03"):
        date_order("3/4/2020", [read_date(other).proves for other in others])
