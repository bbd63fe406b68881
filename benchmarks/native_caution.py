"""How much caution lowers the error on new rows, beside the lowest loss of the same search.

python benchmarks/native_caution.py
"""

import numpy as np
from common import law_table

from manyview.core.views import Split
from manyview.model.settings import Settings
from manyview.native.finish.caution import reliable
from manyview.native.options import Options
from manyview.native.search import search
from manyview.stats.scores import worst_view_score
from manyview.studies.race.known_laws import simulate, true_model
from manyview.studies.race.law_table import ranges

NOISE, VIEWS, TEST_ROWS, DRAWS = 0.03, 5, 2, 4
OPTIONS = Options(candidates=60_000, cautious=False, top=40)

for n_rows in (6, 20):
    ratios = []
    for place, row in enumerate(law_table("practice") * DRAWS):
        random, inputs = np.random.default_rng([n_rows, place]), ranges(row["inputs"])
        law = true_model(row, VIEWS, random)
        train = simulate(law, inputs, n_rows, random, NOISE)
        split = Split(tuple(train), tuple(simulate(law, inputs, TEST_ROWS, random, NOISE)))
        result = search(train, Settings(15, 2, 2, seed=place), OPTIONS)
        assert result.chosen
        kept = reliable([*result.front, *result.top], train, "worst")
        cautious = min(kept, key=lambda one: one.loss)
        scores = [
            worst_view_score(found.model, split.test, split.scales, 0).value
            for found in (cautious, result.chosen)
        ]
        ratios.append(scores[0] / scores[1])
    lower, higher = np.sum(np.less(ratios, 1)), np.sum(np.greater(ratios, 1))
    print(
        f"{n_rows} rows, {len(ratios)} searches: the test score is lower for {lower} and higher "
        f"for {higher}. The median ratio is {np.nanmedian(ratios):.2f}."
    )
