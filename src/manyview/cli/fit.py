"""`manyview fit`."""

import json
import re
from typing import Any

from manyview.cli import options
from manyview.cli.declared import read_data, request_from, with_declared_options
from manyview.cli.terminal import say
from manyview.core.errors import UserError


@with_declared_options
def fit(
    data: options.Data,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    **chosen: Any,
) -> None:
    """Find the law behind DATA, or fit a known one."""
    # Here, so that --help and mistakes in the options needn't wait for NumPy and Numba.
    from manyview.cli import display, saving
    from manyview.fitting.fit import find_law
    from manyview.fitting.summary import what_was_read

    request, n_listed = request_from(chosen), chosen["top"] or 0
    if request.seconds is not None and request.candidates is not None:
        raise UserError("Give --seconds or --candidates, not both.")
    request.check()
    dataset = read_data(request, data, view, x, y, sigma)
    if out:
        saving.check_folder(out, data)
    elif request.log_x or request.log_y:
        say("--log-x and --log-y change only the figure, which --out saves.")
    say(what_was_read(dataset))
    if (
        not x
        and any(
            re.search(r"^(sigma|d?err(or)?|unc)|_(err|error|sigma|sd)$", name, re.I)
            for name in (*dataset.inputs, dataset.output)
        )
        and not sigma
    ):
        say("If one of these columns is the uncertainty of y, name it with --sigma.")
    if len(dataset.views) == 1 and len(dataset.inputs) > 1 and not (view or x or request.condition):
        say(
            "All rows are taken as one view. If a column names the views, give it as --view. "
            "If each view has a column of its own, add --wide."
        )
    with display.live_progress(dataset) as on_progress:
        findings = find_law(dataset, request, on_progress)
    try:
        if as_json:
            print(json.dumps(display.as_json(findings, n_listed), allow_nan=False))
        else:
            display.show_findings(findings, n_listed)
    finally:  # also if the reader of a pipe has left
        if out:
            saving.save_findings(out, findings, dataset, request)
