"""Make one regression method's estimator, which also compiles ours, and record its versions."""

import json
import sys
from pathlib import Path

from manyview.core.errors import UserError
from manyview.engines.delegation import write_check
from manyview.studies.regression.trials import check_method

recipe, code, advice, output = sys.argv[1:]
try:
    write_check(Path(output), check_method(json.loads(recipe)), code)
except UserError as error:
    raise UserError(f"{error}\n{advice}") from error
