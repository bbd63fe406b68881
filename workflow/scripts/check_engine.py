"""Start one engine, and record its versions and where it lives."""

import sys
from pathlib import Path

from manyview.core.errors import UserError
from manyview.engines.delegation import write_check
from manyview.engines.search import check_engine

adapter, code, advice, output = sys.argv[1:]
try:
    write_check(Path(output), check_engine(adapter), code)
except UserError as error:
    raise UserError(f"{error}\n{advice}") from error
