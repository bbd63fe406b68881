"""`manyview predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from manyview.cli import options
from manyview.core.files import csv_text
from manyview.errors import UserError
from manyview.model.inference import check_level
from manyview.specifying.options import (
    COMPUTE_HELP,
    DELIMITER_HELP,
    ENCODING_HELP,
    HEADER_HELP,
    MEASURED_HELP,
    SHEET_HELP,
    SKIP_HELP,
    TIME_HELP,
    WHERE_HELP,
    WIDE_HELP,
    FitOptions,
)

if TYPE_CHECKING:
    from manyview.core.views import Dataset
    from manyview.model.model import Model


def predict(
    model_file: Annotated[
        Path, Argument(metavar="MODEL", help="A model.json, or the folder that --out made.")
    ],
    data: options.Data,
    refit: Annotated[
        bool,
        Option("--refit", help="Fit the parameters to these views first, keeping the constants."),
    ] = False,
    interval: Annotated[
        str | None,
        Option(
            metavar="KIND", help="confidence for the curve, or prediction for a new measurement."
        ),
    ] = None,
    level: Annotated[float, Option(metavar="P", help="Of the intervals.")] = FitOptions.level,
    inverse: Annotated[
        bool, Option("--inverse", help="Read y, and print the input that gives it.")
    ] = False,
    law_only: Annotated[
        bool, Option("--law-only", help="After a search: the printed law's, not the forecast's.")
    ] = False,
    append: Annotated[
        bool, Option("--append", help="Keep the rows and columns of DATA, and add the predictions.")
    ] = False,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    trials: Annotated[str | None, Option(metavar="COL", help="With --refit, as for fit.")] = None,
    sigma_x: Annotated[str | None, Option(metavar="COL", help="With --refit, as for fit.")] = None,
    limit: Annotated[float | None, Option(metavar="Y", help="With --refit, as for fit.")] = None,
    header: Annotated[int | None, Option(metavar="ROW", help=HEADER_HELP)] = None,
    delimiter: Annotated[str | None, Option(metavar="CHAR", help=DELIMITER_HELP)] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help=SHEET_HELP)] = None,
    wide: Annotated[bool, Option("--wide", help=WIDE_HELP)] = False,
    skip: Annotated[list[str] | None, Option(metavar="COL", help=SKIP_HELP)] = None,
    where: Annotated[str | None, Option(metavar="EXPR", help=WHERE_HELP)] = None,
    compute: Annotated[list[str] | None, Option(metavar="NAME=EXPR", help=COMPUTE_HELP)] = None,
    measured: Annotated[str | None, Option(metavar="COL", help=MEASURED_HELP)] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help=ENCODING_HELP)] = None,
    time_format: Annotated[str | None, Option(metavar="FORM", help=TIME_HELP)] = None,
    out: options.OutFolder = None,
) -> None:
    """Print a saved law's predictions for DATA, as CSV. Columns default to the model's."""
    from dataclasses import replace

    from manyview.data.roles.columns import Columns
    from manyview.data.roles.grouping import assemble_dataset
    from manyview.data.roles.labels import levels_of
    from manyview.data.tables import Layout
    from manyview.fitting import printed_rows
    from manyview.fitting.inverse import inverted_rows
    from manyview.fitting.new_data import for_views_by, load_for_model, read_for_model
    from manyview.fitting.predicting import Predictor
    from manyview.model.model import Model

    if out and not refit:
        raise UserError(
            "--out saves a refitted model, so it needs --refit. Redirect predictions with >."
        )
    if append and wide:
        raise UserError("--append adds to rows of one view each, so it doesn't go with --wide.")
    if inverse and (refit or wide):
        raise UserError("--inverse doesn't go with --refit or --wide. Refit first, with --out.")
    if not refit and (trials or sigma_x or limit is not None):
        raise UserError("--trials, --sigma-x and --limit describe the rows of a --refit.")
    check_level(level)
    model_file = model_file / "model.json" if model_file.is_dir() else model_file
    model = Model.load(model_file)
    model = model.alone() if law_only else model
    layout = Layout(header, delimiter, sheet, wide, encoding, time_format)
    asked = Columns(view, x or (), trials=trials, limit=limit, skip=skip or (), sigma_x=sigma_x)
    asked = replace(asked, where=where, compute=compute or (), measured=measured)
    asked = asked.with_outputs(y or (), sigma or ())
    typed = load_for_model(model, data, asked, layout, refit or inverse, inverse)
    tables, columns, origins = read_for_model(
        model, typed, asked, layout, refit or inverse, inverse
    )
    levels = levels_of(tables, columns.views, columns.levels)
    model = model if refit else for_views_by(model, columns.views)
    if inverse:
        rows = inverted_rows(Predictor(model, interval, level, levels), tables, columns, append)
        print(csv_text(rows), end="")
        return
    dataset = None
    if refit:
        dataset = assemble_dataset(tables, columns, origins)
        model = _refitted(model, dataset, level, out, [*data, model_file])
        if append or model.names.outputs or columns.has_timeline:  # its rows aren't those typed
            without_y = replace(asked, trials=None, sigma_x=None).with_outputs((), asked.sigmas[:1])
            tables, columns, _ = read_for_model(model, typed, without_y, layout, with_y=False)
            dataset = None
    elif interval != "prediction":
        columns = replace(columns, sigma=None)
    predictor = Predictor(model, interval, level, levels)
    if append:
        rows = printed_rows.appended(predictor, tables, columns)
    elif columns.has_timeline or model.names.dose:
        rows = printed_rows.of_tables(predictor, tables, columns)
    else:
        rows = printed_rows.of_dataset(predictor, dataset or assemble_dataset(tables, columns))
    print(csv_text(rows), end="")


def _refitted(
    model: "Model", dataset: "Dataset", level: float, out: Path | None, inputs: list[Path]
) -> "Model":
    """It also shows the new fit, and saves it if asked to."""
    from manyview.cli import display, saving
    from manyview.cli.terminal import messages, say
    from manyview.fitting.refit import refit_law
    from manyview.report.summary import what_was_read

    if out:
        saving.check_folder(out, inputs)
    say(what_was_read(dataset))
    result = refit_law(model, dataset, FitOptions(level=level)).with_intervals()
    display.show_result(result, messages)
    if out:
        saving.save_result(out, result)
    return result.model
