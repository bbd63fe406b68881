"""`manyview predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manyview.cli import options
from manyview.core.files import csv_text
from manyview.errors import UserError
from manyview.fitting.options import (
    DELIMITER_HELP,
    ENCODING_HELP,
    HEADER_HELP,
    SHEET_HELP,
    SKIP_HELP,
    TIME_HELP,
    WIDE_HELP,
    FitOptions,
)
from manyview.model.inference import check_level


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
    append: Annotated[
        bool, Option("--append", help="Keep the rows and columns of DATA, and add the predictions.")
    ] = False,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    trials: Annotated[str | None, Option(metavar="COL", help="With --refit, as for fit.")] = None,
    limit: Annotated[float | None, Option(metavar="Y", help="With --refit, as for fit.")] = None,
    header: Annotated[int | None, Option(metavar="ROW", help=HEADER_HELP)] = None,
    delimiter: Annotated[str | None, Option(metavar="CHAR", help=DELIMITER_HELP)] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help=SHEET_HELP)] = None,
    wide: Annotated[bool, Option("--wide", help=WIDE_HELP)] = False,
    skip: Annotated[list[str] | None, Option(metavar="COL", help=SKIP_HELP)] = None,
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
    from manyview.fitting.inverse import inverted_rows
    from manyview.fitting.new_data import for_views_by, read_for_model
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
    if not refit and (trials or limit is not None):
        raise UserError("--trials and --limit describe the y of a --refit.")
    check_level(level)
    model_file = model_file / "model.json" if model_file.is_dir() else model_file
    model, layout = (
        Model.load(model_file),
        Layout(header, delimiter, sheet, wide, encoding, time_format),
    )
    tables, columns, origins = read_for_model(
        model,
        data,
        Columns(view, x or (), skip=skip or ()).with_outputs(y or (), sigma or ()),
        layout,
        refit or inverse,
        inverse,
    )
    columns = replace(columns, trials=trials, limit=limit)
    levels = levels_of(tables, columns.views, columns.levels)
    model = model if refit else for_views_by(model, columns.views)
    if inverse:
        print(
            csv_text(
                inverted_rows(Predictor(model, interval, level, levels), tables, columns, append)
            ),
            end="",
        )
        return
    if refit:
        from manyview.cli import display, saving
        from manyview.cli.terminal import messages, say
        from manyview.fitting.refit import refit_law
        from manyview.report.summary import what_was_read

        if out:
            saving.check_folder(out, [*data, model_file])
        dataset = assemble_dataset(tables, columns, origins)
        say(what_was_read(dataset))
        result = refit_law(model, dataset, FitOptions(level=level)).with_intervals()
        model = result.model
        display.show_result(result, messages)
        if out:
            saving.save_result(out, result)
    elif interval != "prediction":
        columns = replace(columns, sigma=None)
    predictor = Predictor(model, interval, level, levels).with_doses(tables, columns)
    if refit and (model.names.outputs or model.names.dose):  # its rows aren't the tables'
        refit, columns = False, columns.with_outputs((), ())
    if append:
        rows = predictor.appended(tables, columns)
    else:
        rows = predictor.by_view(dataset if refit else assemble_dataset(tables, columns))
    print(csv_text(rows), end="")
