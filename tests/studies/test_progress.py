from manyview.studies.common.progress import State, closing_words
from support import load_study


def test_the_closing_lines_tell_cut_runs_from_those_that_gave_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = load_study(engines=["physo"], datasets=["puromycin"], configs=["size15_params2"])
    ends = [("ok", ""), ("timeout", ""), ("timeout", ""), ("timeout", "no model in time")]
    states = [
        State(key, status, cause, has_result=not cause)
        for key, (status, cause) in zip(study.grid.runs(), ends, strict=False)
    ]
    lines = closing_words(study.grid, states, study.revisions)
    assert lines[0] == "Cut by the time limit, with their best model so far: 2 runs of physo."
    assert lines[-1] == "1 of 4 runs failed."
    assert closing_words(study.grid, states[:1], study.revisions) == []
