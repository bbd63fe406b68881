import os
import runpy

import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.text import Text

from manyview import fit
from manyview.report.plots import fonts
from manyview.specifying.options import FitOptions

LINE = pd.DataFrame({"x": [1, 2, 3, 4], "y": [5, 7.01, 8.99, 11]})
ALPHA, BETA, MICRO = "\u03b1", "\u03b2", "\u00b5"


def test_greek_letters_stay_themselves_in_the_exported_code(tmp_path):
    fit(LINE.rename(columns={"x": MICRO}), formula=f"{ALPHA} + {BETA}*X").save(tmp_path)
    code = runpy.run_path(str(tmp_path / "law.py"))
    assert code["PARAMETERS"]["all"] == pytest.approx({ALPHA: 3, BETA: 2}, 0.01)
    assert code["law"](10, **code["PARAMETERS"]["all"]) == pytest.approx(23, 0.01)


def test_a_letter_that_the_usual_font_lacks_is_found_in_another_or_named(
    tmp_path, monkeypatch, caplog
):
    other = font_manager.findfont("STIXGeneral")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [other])
    fonts._families_for.cache_clear()
    figure = fit(LINE.rename(columns={"y": "\u210a 時間"}), formula="a + b*x").plot()
    figure.savefig(tmp_path / "fit.png")
    (label,) = [one for one in figure.findobj(Text) if "時間" in one.get_text()]
    assert "STIXGeneral" in label.get_fontfamily()
    assert "No installed font has 時 間" in caplog.text and "Noto Sans CJK" in caplog.text


def test_oversized_models_and_libraries_are_refused_unread(manyview, tmp_path):
    with open("huge", "wb") as file:
        file.truncate(300_000_000)
    assert "limit of 200 MB" in manyview("predict", "huge", "huge", succeeds=False).err
    assert "limit of 2 MB" in manyview("laws", "--library", "huge", succeeds=False).err
    nested = [f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 9}]" for level in range(12)]
    (tmp_path / "laws.yaml").write_text("\n".join(["format: 1", "a0: &a0 [1]", *nested]))
    assert "repeats more" in manyview("laws", "--library", "laws.yaml", succeeds=False).err


def test_threads_keep_to_the_cores_that_are_allowed(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6}, raising=False)
    assert FitOptions().n_threads == 3
