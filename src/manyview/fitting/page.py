"""One offline HTML page with all that a fit found."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import manyview
from manyview.core.views import Dataset
from manyview.fitting.fit import Findings
from manyview.fitting.summary import front_blocks, law_blocks, what_was_read


def fit_page(findings: Findings, dataset: Dataset, picture: bytes, command: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("fit.html.jinja").render(
        title=f"{dataset.output} against {', '.join(dataset.inputs)}",
        law=str(findings.chosen.model),
        picture=base64.b64encode(picture).decode(),
        warnings=findings.warnings,
        results=list(law_blocks(findings, most_views=None)),
        front=list(front_blocks(findings)),
        read=what_was_read(dataset),
        command=command,
        version=manyview.__version__,
    )
