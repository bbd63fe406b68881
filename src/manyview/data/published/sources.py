"""Published files: fetched from a mirror or a pinned address, and checked."""

import csv
import gzip
import hashlib
import os
import shutil
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyview.core.files import PARTIAL, replacing
from manyview.errors import UserError

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse, Retry

RAW_DATA = Path("data/raw")
MIRROR_VARIABLE = "MANYVIEW_DATA_MIRROR"

_TIMEOUT_SECONDS = 30  # of silence, before or during a transfer
_BUSY = (429, 500, 502, 503, 504)
_RETRIES = 6
_BACKOFF_SECONDS = 2  # doubled for each retry, unless the server sends Retry-After
_LONGEST_PAUSE_SECONDS = 120  # as urllib3 caps its own backoff
_TRANSFERS = 3  # of a file that stalls or arrives cut short


@dataclass(frozen=True)
class Source:
    path: str  # below data/raw, and below a mirror
    sha256: str
    url: str
    shape: tuple[int, int] | None = None  # rows and features of a gzipped table
    unpacked_sha256: tuple[str, ...] = ()  # for copies that were compressed or saved again


def read_manifest(path: Path) -> dict[str, list[Source]]:
    """Each dataset's files."""
    sources: dict[str, list[Source]] = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            place = f"{row.get('folder', row['dataset'])}/{row['file']}"
            shape = (int(row["rows"]), int(row["features"])) if row.get("features") else None
            unpacked = tuple(row.get("unpacked_sha256", "").split())
            source = Source(place, row["sha256"], row["url"], shape, unpacked)
            sources.setdefault(row["dataset"], []).append(source)
    return sources


def fetch(source: Source, folder: Path) -> Path:
    """The checked file under `folder`, copied or downloaded unless it is already there."""
    target = folder / source.path
    if _is_intact(target, source):
        return target
    mirror = os.environ.get(MIRROR_VARIABLE)
    copy = Path(mirror, source.path) if mirror else None
    with replacing(target) as partial:
        if copy and copy.is_file():
            shutil.copyfile(copy, partial)
            if not _is_intact(partial, source):
                unpacked = "".join(f", or {one} unpacked" for one in source.unpacked_sha256[:1])
                raise UserError(
                    f"{copy} in the data_mirror is not the published file: its SHA-256 should "
                    f"be {source.sha256}{unpacked}. Get it again from {source.url}"
                )
        else:
            _download(source, partial, copy)
    return target


def _is_intact(path: Path, source: Source) -> bool:
    if not path.is_file():
        return False
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() == source.sha256:
        return True
    try:
        return hashlib.sha256(gzip.decompress(content)).hexdigest() in source.unpacked_sha256
    except (OSError, EOFError, zlib.error):
        return False


def _download(source: Source, target: Path, missing_copy: Path | None) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    try:
        # Only its owner may read a file that pooch makes. A copy follows the umask.
        with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=target.parent) as folder:
            name = Path(source.path).name
            checked = pooch.retrieve(source.url, source.sha256, name, folder, downloader=_patiently)
            shutil.copyfile(checked, target)
    except (requests.RequestException, ValueError) as error:
        mirror = f"The data_mirror has no {missing_copy} either.\n" if missing_copy else ""
        raise UserError(
            f"Can't get {source.path} from {source.url}\nCause: {error}\n{mirror}"
            f"To work without the download, put the file at FOLDER/{source.path} and add "
            f"--config data_mirror=FOLDER, or set {MIRROR_VARIABLE}."
        ) from error


def _patiently(url: str, target: str, _: Any) -> None:
    """pooch's own downloader doesn't wait for a busy server.

    urllib3 repeats a request until the headers have come, and no further. So a transfer that
    breaks off or stalls after them is repeated here.
    """
    import requests

    adapter = requests.adapters.HTTPAdapter(max_retries=_retry_policy(url))
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, adapter)
        for transfer in range(1, _TRANSFERS + 1):
            with session.get(url, timeout=_TIMEOUT_SECONDS, stream=True) as response:
                response.raise_for_status()
                try:
                    Path(target).write_bytes(response.content)
                    return
                except requests.RequestException:
                    if transfer == _TRANSFERS:
                        raise
            _announce_and_wait(url, "the transfer stalled or broke off", seconds=0)


def _retry_policy(url: str) -> "Retry":
    """urllib3's, except that it announces each pause and refuses an unreasonable one."""
    from urllib3 import Retry

    class AnnouncedRetry(Retry):
        def sleep(self, response: "BaseHTTPResponse | None" = None) -> None:
            if response is None:
                _announce_and_wait(url, "no answer", self.get_backoff_time())
                return
            seconds = _requested_pause(self, response) or self.get_backoff_time()
            _announce_and_wait(url, f"the server answered {response.status}", seconds)

    # Without a connection the machine is likely offline, and the user should hear of it soon.
    return AnnouncedRetry(
        _RETRIES, connect=1, status_forcelist=_BUSY, backoff_factor=_BACKOFF_SECONDS
    )


def _requested_pause(retry: "Retry", response: "BaseHTTPResponse") -> float | None:
    """The seconds in a Retry-After header. A garbled one counts as none.

    Too long a pause ends the download, since asking again sooner would defy the server.
    """
    from urllib3.exceptions import InvalidHeader

    try:
        seconds = retry.get_retry_after(response)
    except InvalidHeader:
        return None
    if seconds is not None and seconds > _LONGEST_PAUSE_SECONDS:
        raise UserError(
            f"The server answered {response.status}, and asks for a pause of over "
            f"{_LONGEST_PAUSE_SECONDS} s (Retry-After: {response.headers['Retry-After']}). "
            "Try again later."
        )
    return seconds


def _announce_and_wait(url: str, trouble: str, seconds: float) -> None:
    when = f" in {seconds:.0f} s" if seconds else ""
    print(f"{url}: {trouble}. Trying again{when}.", file=sys.stderr)
    time.sleep(seconds)
