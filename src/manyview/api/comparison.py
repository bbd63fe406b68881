"""A comparison as tables, text and a picture."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from manyview.core.files import write_csv, write_text
from manyview.core.folders import replacing_together
from manyview.fitting.compare.weighing import NATS, Compared, Contender
from manyview.model.model import Model
from manyview.report.noise import noise_lines
from manyview.report.pages import fragment, page
from manyview.report.saved_files import earlier_files
from manyview.report.summary import what_was_read
from manyview.report.tables import Block, Summary, text_table

_MISFITS = {"rss": "RSS", "chi2": "χ²", "log_likelihood": "log-likelihood"}
_CLEAR = 0.9  # a weight
_SAME_ERROR = 1.005  # times that of cross-validation
_MOST_DRAWN = 6
_CAUTION = (
    "p-values hold for laws that were chosen before the data were seen. They don't hold for a law "
    "that was searched for on these data, and its other figures flatter it too."
)


class Comparison:
    """What `manyview.compare` returns.

    Attributes
    ----------
    table : DataFrame
        A row for each law, best first by AICc: its count of fitted `values`, `rss` (or `chi2`),
        `aicc`, `bic` and `mdl` with their weights, `cv`, the cross-validated error, and the
        `log_likelihood` and `aic`.
    tests : DataFrame
        A row for each pair in which the `simpler` law is nested in the `fuller`.
    models : dict
        Each law's fitted `Model`, best first.
    """

    def __init__(self, compared: Compared, log_x: bool = False, log_y: bool = False) -> None:
        self._compared, self._logs = compared, (log_x, log_y)
        laws = [replace(law, criteria=compared.criteria_of(law)) for law in compared.contenders]
        self._ranked = sorted(laws, key=lambda law: (law.criteria["aicc"], law.criteria["bic"]))
        self.models: dict[str, Model] = {one.label: one.estimate.model for one in self._ranked}
        self.table = _table(self._ranked, "shared" if compared.is_sharing else "law")
        columns = ["simpler", "fuller", "kind", "statistic", "freedom", "p", "is_approximate"]
        self.tests = pd.DataFrame([vars(one) for one in compared.tests], columns=columns)

    @property
    def best(self) -> Model:
        """The model of lowest AICc."""
        return self._ranked[0].estimate.model

    def summary(self) -> Summary:
        """What `manyview compare` prints, as text."""
        return Summary.of([what_was_read(self._compared.dataset), *self.blocks()])

    def _repr_html_(self) -> str:
        return fragment(self.blocks())

    def plot(self) -> Any:
        """A Matplotlib figure of the best laws' curves through the data, and their residuals."""
        from manyview.report.plots.rivals import rivals_figure
        from manyview.report.plots.style import house_style

        prefix = "sharing " if self._compared.is_sharing else ""
        drawn = {prefix + one.label: one.estimate for one in self._ranked[:_MOST_DRAWN]}
        models = {label: one.model for label, one in drawn.items()}
        residuals = [one.residuals for one in drawn.values()]
        with house_style():
            return rivals_figure(models, self._compared.dataset.views, residuals, *self._logs)

    def blocks(self) -> Iterator[Block]:
        is_sharing = self._compared.is_sharing
        if is_sharing:
            yield f"What the views can share in {self._compared.contenders[0].estimate.model}"
        yield self._criteria()
        lines = [*noise_lines(self._ranked[0].estimate), self._verdict()]
        if self._compared.allows_for_errors:
            lines.insert(-1, "The criteria and the tests allow for that.")
        yield "\n".join(lines)
        for one, other in combinations(self._ranked, 2):
            if (
                one.n_values == other.n_values
                and not one.estimate.model.population
                and math.isclose(one.squares, other.squares, rel_tol=1e-7)
            ):
                yield f"{one.label} and {other.label} give the same curves."
        if not (tests := self._compared.tests):
            yield "No law is nested in another that has rows to spare, so there is no test."
            return
        rows = [
            [
                one.simpler,
                *([] if is_sharing else [one.fuller]),
                f"{one.kind} = {_shown(one.statistic, '.3g')}",
                ", ".join(map(str, one.freedom)),
                _shown(one.p, ".2g") + (" *" if one.is_approximate else ""),
            ]
            for one in tests
        ]
        header = ["shared"] if is_sharing else ["simpler", "fuller"]
        title = "Against sharing nothing" if is_sharing else "Nested laws"
        note = "A small p means that the simpler law isn't enough."
        if any(one.is_approximate for one in tests):
            note += (
                "\n* Approximate: it is a limit of the fuller law, or leaves a value of that idle."
            )
        yield text_table(
            title, [*header, "test", "dof", "p"], rows, tuple(range(len(header))), note
        )
        yield _CAUTION

    def save(self, folder: str | PathLike[str], command: str = "manyview.compare") -> None:
        """Write the page, the tables, the figure, and the best law's `model.json`.

        They replace all files of a fit or comparison that was saved there. Other files stay.
        """
        folder = Path(folder)
        with replacing_together(folder, earlier_files(folder)) as staging:
            self._write_files(staging, command)

    def _write_files(self, folder: Path, command: str) -> None:
        from manyview.report.plots import style

        figure = self.plot()
        self.best.save(folder / "model.json")
        for name, frame in (("comparison", self.table.reset_index()), ("tests", self.tests)):
            write_csv(folder / f"{name}.csv", [frame.columns, *frame.itertuples(index=False)])
        for kind in ("png", "pdf"):
            style.save_figure(folder / f"comparison.{kind}", figure)
        pictures, sections = (
            [(folder / "comparison.png").read_bytes()],
            {"Comparison": self.blocks()},
        )
        write_text(
            folder / "report.html",
            page(str(self.best), [], pictures, sections, self._compared.dataset, command),
        )

    def _criteria(self) -> Block:
        """Pooled fits have their likelihood in place of squares, and aren't cross-validated."""
        table, is_pooled = self.table, bool(self.best.population)
        misfit = "log_likelihood" if is_pooled else table.columns[1]
        header = [str(table.index.name), "values", _MISFITS[misfit]]
        header += [head for name in ("AICc", "BIC", "MDL") for head in (f"Δ{name}", "weight")]
        rows = []
        for label, row in table.iterrows():
            rows.append(
                [label, f"{row['values']:.0f}", format(row[misfit], ".2f" if is_pooled else ".4g")]
            )
            for name in NATS:
                rows[-1].append(_shown(float(row[name]) - float(table[name].min()), ".1f"))
                rows[-1].append(_shown(row[f"{name}_weight"], ".2f"))
            rows[-1] += [] if is_pooled else [_shown(row["cv"], ".3g")]
        return text_table("", header if is_pooled else [*header, "CV error"], rows)

    def _verdict(self) -> str:
        weights = self.table[[f"{name}_weight" for name in NATS]].dropna(axis=1)
        leaders, verb = {*weights.idxmax()}, "sharing " if self._compared.is_sharing else ""
        if not leaders:
            return "There are too few rows to weigh these laws."
        if len(leaders) != 1:
            favourites = (
                f"{name.removesuffix('_weight').upper().replace('CC', 'Cc')} {verb}{label}"
                for name, label in weights.idxmax().items()
            )
            return f"The criteria differ in what they prefer: {'; '.join(favourites)}."
        leader, errors = leaders.pop(), self.table["cv"]
        if errors[leader] > _SAME_ERROR * errors.min():
            return (
                f"AICc, BIC and MDL prefer {verb}{leader}, but cross-validation prefers "
                f"{verb}{errors.idxmin()}."
            )
        is_clear = weights.max().min() > _CLEAR and not errors[leader] > errors.min()
        return (
            f"All criteria prefer {verb}{leader}, "
            f"{'clearly' if is_clear else 'though not by much'}."
        )


def _table(contenders: Sequence[Contender], title: str) -> pd.DataFrame:
    misfit = "chi2" if "chi2" in contenders[0].estimate.goodness else "rss"
    table = pd.DataFrame(
        [
            {"values": one.n_values, misfit: one.squares, **one.criteria, "cv": one.held_out}
            | {
                "log_likelihood": one.estimate.criteria.log_likelihood,
                "aic": one.estimate.criteria.aic,
            }
            for one in contenders
        ],
        pd.Index([one.label for one in contenders], name=title),
    )
    for name, nats in NATS.items():
        odds = np.exp(-nats * (table[name] - table[name].min()))
        table[f"{name}_weight"] = odds / odds.sum()
    return table


def _shown(number: float, form: str) -> str:
    return "" if np.isnan(number) else format(number, form)
