"""Draw one figure, in the formats of the output files. A dataset's name gives its fits."""

import json
import sys
from pathlib import Path

from manyview.report.plots.style import house_style, save_figure
from manyview.studies.multiview.figures.catalogue import figure_of
from manyview.studies.multiview.results import load_results

subject, presentation, metrics, best, *outputs = sys.argv[1:]
results = load_results(json.loads(presentation), Path(metrics), Path(best))
with house_style(results.style.font, results.style.font_size):
    figure = figure_of(results, subject)
    for output in outputs:
        save_figure(Path(output), figure)
