"""One offline HTML page with all that a fit or a comparison found."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

import manyview
from manyview.core.views import Dataset
from manyview.fitting.blocks import Block
from manyview.fitting.findings import Findings
from manyview.fitting.summary import front_blocks, law_blocks, what_was_read


def fit_page(findings: Findings, dataset: Dataset, pictures: Sequence[bytes], command: str) -> str:
    sections = {
        "Results": law_blocks(findings, most_views=None),
        "Other laws": front_blocks(findings),
    }
    return page(str(findings.chosen.model), findings.warnings, pictures, sections, dataset, command)


def page(
    law: str,
    warnings: Sequence[str],
    pictures: Sequence[bytes],
    sections: Mapping[str, Iterable[Block]],
    dataset: Dataset,
    command: str,
) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("fit.html.jinja").render(
        title=f"{dataset.output} against {', '.join(dataset.inputs)}",
        law=law,
        pictures=[base64.b64encode(one).decode() for one in pictures],
        warnings=warnings,
        sections={title: list(blocks) for title, blocks in sections.items()},
        read=what_was_read(dataset),
        command=command,
        version=manyview.__version__,
    )
