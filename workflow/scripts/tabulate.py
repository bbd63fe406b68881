"""Make one dataset's table from its raw files, as its recipe declares."""

import sys
from pathlib import Path

from manyview.data.published.preparing import prepare
from manyview.data.published.recipes import read_recipe
from manyview.data.published.sources import RAW_DATA
from manyview.studies.common.receipts import write_receipt

recipe_file, output = map(Path, sys.argv[1:])
recipe = read_recipe(recipe_file)
prepare(recipe, RAW_DATA, output)
write_receipt(output, recipe.sha256)
