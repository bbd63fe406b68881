"""Dates, clocks and durations."""

import numpy as np
import pandas as pd
import pytest

import manyview as package
from manyview.data.readers import read_dataset
from manyview.data.tables import Layout
from manyview.errors import UserError


def read(tmp_path, cells, header="t", form=None):
    lines = [f"{header},y", *(f"{cell},{row}" for row, cell in enumerate(cells.split("|")))]
    (tmp_path / "data.csv").write_text("\n".join(lines))
    dataset = read_dataset([tmp_path / "data.csv"], layout=Layout(time_format=form))
    return np.concatenate([one.X[:, 0] for one in dataset.views]).tolist(), *dataset.units.values()


@pytest.mark.parametrize(
    ("cells", "header", "form", "numbers", "unit"),
    [
        ("23:00:00|23:30:00|00:00:00|01:00:00", "t", None, [23, 23.5, 24, 25], "h"),
        ("11:00 PM|11:30 PM|12:30 AM", "t", None, [23, 23.5, 24.5], "h"),
        ("0:00:00|1:00:00|0:00:00|1:00:00", "t", None, [0, 1, 0, 1], "h"),
        ("0:00:00|12:00:00|0:00:00", "t", "clock", [0, 12, 24], "h"),
        ("0:00:00|12:00:00|0:00:00", "t", "h:mm:ss", [0, 12, 0], "h"),
        ("a,0:00:00|a,20:00:00|b,0:00:00", "view,t", None, [0, 20, 0], "h"),
        ("-0:30:00|0 days 01:00:00|1 days 02:00:00", "t", None, [-0.5, 1, 26], "h"),
        ("0:30|1:30", "t", "mm:ss", [0.5, 1.5], "min"),
        ("0:30|1:30", "t", "h:mm", [0.5, 1.5], "h"),
        ("0:30|1:30", "t (mm:ss)", None, [0.5, 1.5], "min"),
        ("0:30|23:30|24:30:00", "t", "mm:ss", [0.5, 23.5, 24.5], "min"),
        ("00:30:00|01:30:00", "t (mm:ss)", None, [0.5, 1.5], "min"),
        ("0:30.0|1:07.5", "t", None, [0.5, 1.125], "min"),
        ("59:30|1:00:00", "t", None, [59.5, 60], "min"),
        ("0:00:30|1:00:00", "t (s)", None, [30, 3600], "s"),
        ("2024-03-05|2024-04-05", "t", None, [0, 31], "d"),
        ("2024-03-31T01:00+01:00|2024-03-31T04:00+02:00", "t", None, [0, 2], "h"),
        ("05/03/2024 23:00|06/03/2024 01:00", "t", None, [0, 2], "h"),
        ("12/03/2024|13/03/2024", "t", None, [0, 1], "d"),
        ("01.02.2024|01.03.2024", "t", None, [0, 29], "d"),
        ("01/02/24|01/03/24", "t", "%d/%m/%y", [0, 29], "d"),
        ("5-Mar-24 9:00 PM|6-Mar-24", "t", None, [0, 3], "h"),
        ("2024-03-05,09:00|2024-03-08,10:00", "day,t", None, [0, 73], "h"),
        ("2024-03-05,0:30:00|2024-03-05,1:00:00", "day,t", None, [0.5, 1], "h"),
        ("a,2024-03-05|a,2024-03-07|b,2024-03-06", "view,t", None, [0, 2, 1], "d"),
        ("a,2024-03-05|a,2024-03-07|b,2024-05-06", "view,t", None, [0, 2, 0], "d"),
    ],
)
def test_times_become_numbers(tmp_path, cells, header, form, numbers, unit):
    assert read(tmp_path, cells, header, form) == (pytest.approx(numbers), unit)


@pytest.mark.parametrize(
    ("cells", "header", "message"),
    [
        ("0:30|1:30", "t", "--time-format h:mm or --time-format mm:ss"),
        ("23:30|24:30:00", "t", "--time-format"),
        ("0:00:00|12:00:00|0:00:00", "t", "row 4.*falls back"),
        ("15:00:00|16:00:00|09:00:00", "t", "falls back"),
        ("01/02/24|01/03/24", "t", "day or the month first"),
        ("2024-03-05|2024-13-05", "t", "row 3.*not a date"),
        ("2024-03-05,0:00:00|2024-03-05,1:00:00|2024-03-06,0:00:00", "day,t", "--view"),
    ],
)
def test_unclear_times_are_refused(tmp_path, cells, header, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, cells, header)


def test_a_model_counts_new_dates_from_its_own_origin(manyview, tmp_path):
    dates = pd.date_range("2024-03-05 21:00", periods=8, freq="h")
    frame = pd.DataFrame({"t": dates, "y": 3 + 2.0 * np.arange(8)})
    result = package.fit(frame, formula="a + b*t")
    assert result.predict(frame[5:]) == pytest.approx(frame.y[5:].tolist())
    result.save(tmp_path / "fit.json")
    (tmp_path / "later.csv").write_text("t,note\n06/03/2024 07:00,1\n")
    last = manyview("predict", "fit.json", "later.csv", "--append").out.splitlines()[-1].split(",")
    assert (last[0], float(last[2])) == ("06/03/2024 07:00", pytest.approx(23))
