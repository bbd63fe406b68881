"""Get one published dataset's files."""

import sys
from pathlib import Path

from manyview.data.published.recipes import read_recipe
from manyview.data.published.sources import RAW_DATA, fetch, read_manifest

manifest, dataset = Path(sys.argv[1]), sys.argv[2]
is_recipe = manifest.suffix != ".csv"
for source in read_recipe(manifest).sources if is_recipe else read_manifest(manifest)[dataset]:
    fetch(source, RAW_DATA)
