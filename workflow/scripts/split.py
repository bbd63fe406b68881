"""Split one dataset for one seed."""

import json
import sys
from pathlib import Path

from manyview.core.files import write_json
from manyview.data.splitting.splits import write_split
from manyview.studies.common.receipts import write_receipt
from manyview.studies.common.splitting import files_of, split_data

manifest, origin_json, output, names_file, *tables = sys.argv[1:]
origin = json.loads(origin_json)
split, names = split_data(files_of(origin, Path(manifest), [*map(Path, tables)]), origin)
write_split(Path(output), split)
write_json(Path(names_file), names.to_dict())
write_receipt(Path(output), origin)
