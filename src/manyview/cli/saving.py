"""What `--out` writes."""

import math
import os
import signal
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

from manyview.cli.display import scores
from manyview.cli.terminal import say
from manyview.core.errors import UserError
from manyview.core.files import csv_text, write_text
from manyview.core.views import View
from manyview.fitting.fit import Findings

FILES = ("model.json", "parameters.csv", "front.csv", "fit.png", "fit.pdf", "law.tex", "law.py")

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP")  # Windows lacks the last


def check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Before the search, so that no time is lost to a bad path."""
    targets = [folder / name for name in FILES]
    if clash := {path.resolve() for path in inputs} & {
        path.resolve() for path in (folder, *targets)
    }:
        raise UserError(
            f"--out would write into {min(clash)}, which is read. Choose another folder."
        )
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise UserError(f"--out needs a folder, and {existing} is a file.")
    if not os.access(existing, os.W_OK) or any(target.is_dir() for target in targets):
        raise UserError(f"Can't write the results in {folder}.")


def save_findings(folder: Path, findings: Findings, views: Sequence[View]) -> None:
    """All files are made first and then moved in together. Other files in the folder stay."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
            _write_all(Path(staging), findings, views)
            stops = [stop for stop in signal.Signals if stop.name in _STOPS]
            handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in stops}
            try:
                for name in FILES:
                    os.replace(Path(staging, name), folder / name)
            finally:
                for stop, handler in handlers.items():
                    signal.signal(stop, handler)
    except OSError as error:
        raise UserError(f"Can't write the results in {folder}: {error.strerror}.") from error
    say(f"Saved in {folder}: {', '.join(FILES)}")


def _write_all(folder: Path, findings: Findings, views: Sequence[View]) -> None:
    from manyview.plots.law import law_figure
    from manyview.plots.style import house_style, save_figure

    model = findings.chosen.model
    model.save(folder / "model.json")
    write_text(folder / "parameters.csv", _parameter_table(findings, views), "utf-8-sig")
    front = [{"law": str(one.model)} | scores(one, views) for one in findings.front]
    write_text(
        folder / "front.csv", csv_text([front[0], *(row.values() for row in front)]), "utf-8-sig"
    )
    write_text(
        folder / "law.tex", f"% Needs \\usepackage{{amsmath}}.\n\\[ {model.to_latex()} \\]\n"
    )
    write_text(folder / "law.py", model.to_python())
    with house_style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = law_figure(model, views)
        for name in ("fit.png", "fit.pdf"):
            save_figure(folder / name, figure)


def _parameter_table(findings: Findings, views: Sequence[View]) -> str:
    """A row for each view, with the shared constants repeated in each."""
    model, uncertainty = findings.chosen.model, findings.uncertainty
    names, labels = model.parameter_names + model.constant_names, model.labels()
    rows: list[list[object]] = [
        ["view", "rows", *(f"{labels[name]}{end}" for name in names for end in ("", "_stderr"))]
    ]
    for view in views:
        values, errors = (
            model.values(view.name),
            {**uncertainty.constants, **uncertainty.parameters[view.name]},
        )
        numbers = [
            number for name in names for number in (values[name], errors.get(name, math.nan))
        ]
        rows.append([view.name, len(view), *numbers])
    return csv_text(rows)
