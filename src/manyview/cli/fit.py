"""`manyview fit`."""

import json
import re
from typing import Any

from manyview.cli import options
from manyview.cli.declared import with_declared_options
from manyview.cli.terminal import results, say
from manyview.core.views import Dataset
from manyview.errors import UserError
from manyview.specifying.options import OF_ONE_FIGURE, FitOptions

_LIKE_SIGMA = re.compile(r"^(sigma|d?err(or)?|unc)|_(err|error|sigma|sd)$", re.I)


@with_declared_options
def fit(
    data: options.Data,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    verbose: options.Verbose = False,
    **chosen: Any,
) -> None:
    """Find the law behind DATA, or fit a known one."""
    # Here, so that --help and mistakes in the options needn't wait for SciPy.
    from manyview.cli import display, saving
    from manyview.fitting.fit import fit_dataset
    from manyview.fitting.reading import read
    from manyview.report.as_json import as_json as to_json
    from manyview.report.summary import what_was_read

    asked, n_listed = FitOptions.of(**chosen), chosen["top"] or 0
    if asked.seconds is not None and asked.candidates is not None:
        raise UserError("Give --seconds or --candidates, not both.")
    dataset = read(data, asked, view, x, y, sigma)
    if out:
        saving.check_folder(out, data)
    elif asked.changed(("log_x", "log_y", *OF_ONE_FIGURE)):
        say("Options such as --log-x change only the figure, which --out saves.")
    say(what_was_read(dataset))
    if not x:
        _hint_at_columns(dataset)
    with display.live_progress(dataset) as on_progress:
        result = fit_dataset(dataset, asked, on_progress).with_intervals()
    try:
        if as_json:
            print(json.dumps(to_json(result.warn(), n_listed), allow_nan=False))
        else:
            display.show_result(result, results, verbose, n_listed)
    finally:  # also if the reader of a pipe has left
        if out:
            saving.save_result(out, result)


def _hint_at_columns(dataset: Dataset) -> None:
    """Where the defaults may have given one the wrong part."""
    if not dataset.sigma_column and any(
        _LIKE_SIGMA.search(name) for name in (*dataset.inputs, dataset.output)
    ):
        say("If one of these columns is the uncertainty of y, name it with --sigma.")
    if (
        len(dataset.views) == 1
        and len(dataset.given_inputs) - len(dataset.held) > 1
        and not (dataset.view_column or dataset.conditions)
    ):
        say(
            "All rows are taken as one view. If a column names the views, give it as --view. "
            "If each view has a column of its own, add --wide."
        )
