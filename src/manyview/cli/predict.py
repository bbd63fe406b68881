"""`manyview predict`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manyview.cli import options
from manyview.cli.terminal import messages
from manyview.core.errors import UserError, counted, unknown_name
from manyview.core.files import csv_text

logger = logging.getLogger(__name__)


def predict(
    model_file: Annotated[
        Path, Argument(metavar="MODEL", help="A model.json, or the folder that --out made.")
    ],
    data: options.Data,
    refit: Annotated[
        bool,
        Option("--refit", help="Fit the parameters to these views first, keeping the constants."),
    ] = False,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    out: options.OutFolder = None,
) -> None:
    """Print a saved law's predictions for DATA, as CSV. Columns default to the model's."""
    import numpy as np

    from manyview.data.columns import Columns
    from manyview.fitting.new_data import read_for_model
    from manyview.model.model import Model

    if out and not refit:
        raise UserError(
            "--out saves a refitted model, so it needs --refit. Redirect predictions with >."
        )
    model_file = model_file / "model.json" if model_file.is_dir() else model_file
    model = Model.load(model_file)
    dataset = read_for_model(model, data, Columns(view, x or (), y, sigma), with_y=refit)
    if refit:
        from manyview.cli import display, saving
        from manyview.fitting.fit import refit_law

        if out:
            saving.check_folder(out, [*data, model_file])
        findings = refit_law(model, dataset.views)
        model = findings.chosen.model
        display.show_law(findings, dataset.views, messages)
        if out:
            saving.save_findings(out, findings, dataset.views)

    # A file's name needn't match the only view of a model.
    by_default = len(model.parameters) == len(dataset.views) == 1 and not dataset.view_column
    rows: list[list[object]] = [["view", *dataset.inputs, *[dataset.output] * refit, "prediction"]]
    undefined = 0
    for one in dataset.views:
        if one.name not in model.parameters and not by_default:
            problem = unknown_name("view", one.name, model.parameters)
            raise UserError(f"{problem} To fit the law to a new view, add --refit.")
        predicted = model.predict(one.X, None if by_default else one.name)
        undefined += int(np.sum(~np.isfinite(predicted)))
        table = np.column_stack([one.X, *[one.y] * refit, predicted])
        rows += [[one.name, *row] for row in table.tolist()]
    if undefined:
        logger.warning("The law is undefined at %s.", counted(undefined, "row"))
    print(csv_text(rows), end="")
