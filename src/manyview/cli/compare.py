"""`manyview compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from manyview.cli import options
from manyview.cli.declared import with_options_for_formulas
from manyview.cli.terminal import results, say


@with_options_for_formulas
def compare(
    data: options.Data,
    formula: Annotated[
        list[str] | None, Option(metavar="EXPR", help="A formula; repeat for several.")
    ] = None,
    law: Annotated[list[str] | None, Option(metavar="NAME", help="A named law.")] = None,
    model: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A saved model, or its folder.")
    ] = None,
    view: options.ViewColumn = None,
    x: options.InputColumns = None,
    y: options.OutputColumn = None,
    sigma: options.SigmaColumn = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    **chosen: Any,
) -> None:
    """Weigh laws against each other on DATA, or test what the views can share in one."""
    from manyview.api.comparison import Comparison
    from manyview.cli import display, saving
    from manyview.fitting.compare.weighing import compare_laws
    from manyview.fitting.reading import read
    from manyview.model.model import Model
    from manyview.report.saved_files import COMPARISON_FILES
    from manyview.report.summary import what_was_read
    from manyview.specifying.options import FitOptions

    asked = FitOptions.of(**chosen, law="")  # so that only what applies to a formula is taken
    models = [(str(path), Model.load(path)) for path in model or ()]
    dataset = read(data, asked, view, x, y, sigma, formula or (), law or ())
    if out:
        saving.check_folder(out, [*data, *(model or ())], COMPARISON_FILES)
    say(what_was_read(dataset))
    compared = compare_laws(dataset, asked, formula or (), law or (), models)
    comparison = Comparison(compared, bool(asked.log_x), bool(asked.log_y))
    if out:
        saving.save_comparison(out, comparison)
    if as_json:
        laws, tests = (
            json.loads(frame.to_json(orient="records", double_precision=15))
            for frame in (comparison.table.rename_axis("label").reset_index(), comparison.tests)
        )
        laws = [one | {"model": comparison.models[one["label"]].to_dict()} for one in laws]
        print(json.dumps({"laws": laws, "tests": tests}, allow_nan=False))
    else:
        display.show_blocks(comparison.blocks(), results)
