"""Simulate one known law's views."""

import json
import sys
from pathlib import Path

from manyview.data.splitting.splits import write_split
from manyview.errors import UserError
from manyview.studies.common.receipts import write_receipt
from manyview.studies.race.known_laws import experiment_of

origin_json, place, output = sys.argv[1:]
origin = json.loads(origin_json)
try:
    write_split(Path(output), experiment_of(origin)[1])
except UserError as error:
    raise UserError(f"{place}: {error}") from error
write_receipt(Path(output), origin)
