import gzip
import hashlib
import os
import stat
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from manyview.data.published import sources
from manyview.data.published.sources import MIRROR_VARIABLE, Source, fetch, read_manifest
from manyview.data.readers import read_dataset
from manyview.errors import UserError
from support import REPO

CONTENT = b"x,y\n" + b"1,2\n" * 1000
ARRIVALS = defaultdict(list)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        ARRIVALS[self.path].append(time.monotonic())
        is_first = len(ARRIVALS[self.path]) == 1
        if is_first and self.path in ("/good?429", "/good?503"):
            self.send_response(int(self.path[-3:]))
            self.send_header("Retry-After", "1")
            self.end_headers()
            return
        if self.path.startswith("/busy?") or (is_first and self.path == "/good?soon"):
            self.send_response(503)
            self.send_header("Retry-After", unquote(self.path.partition("?")[2]))
            self.end_headers()
            return
        if is_first and self.path == "/good?silent":
            self.stall()
            return
        if self.path == "/stalled" or (is_first and self.path == "/good?stalled"):
            self.send_body(CONTENT[:100])
            self.stall()
            return
        page = "/cut" if is_first and self.path == "/good?cut" else self.path.partition("?")[0]
        body = {"/good": CONTENT, "/altered": CONTENT[::-1], "/cut": CONTENT[:100]}.get(page)
        if body is None:
            self.send_error(404)
            return
        self.send_body(body)

    def send_body(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def stall(self):
        """Until the client hangs up."""
        self.rfile.read()


@pytest.fixture(scope="module")
def source():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield lambda page: Source("set/a.csv", hashlib.sha256(CONTENT).hexdigest(), address + page)
        server.shutdown()


def test_a_download_replaces_a_partial_file_and_is_not_repeated(tmp_path, source):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.csv").write_bytes(CONTENT[:10])
    assert fetch(source("/good"), tmp_path).read_bytes() == CONTENT
    assert fetch(source("/absent"), tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("page", "cause"), [("/altered", "SHA256"), ("/cut", "IncompleteRead"), ("/absent", "404")]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(tmp_path, source, page, cause):
    with pytest.raises(UserError) as raised:
        fetch(source(page), tmp_path)
    for part in ("set/a.csv", source(page).url, "data_mirror", MIRROR_VARIABLE, cause):
        assert part in str(raised.value)
    assert not list((tmp_path / "set").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(("trouble", "pause"), [("429", 1), ("503", 1), ("cut", 0)])
def test_a_passing_fault_is_tried_again_no_sooner_than_asked(tmp_path, source, trouble, pause):
    assert fetch(source(f"/good?{trouble}"), tmp_path).read_bytes() == CONTENT
    first, second = ARRIVALS[f"/good?{trouble}"]
    assert second - first >= pause


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_downloaded_file_follows_the_umask(tmp_path, source, umask, mode):
    before = os.umask(umask)
    try:
        file = fetch(source("/good"), tmp_path)
    finally:
        os.umask(before)
    assert stat.S_IMODE(file.stat().st_mode) == mode
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["silent", "stalled", "soon"])
def test_a_stall_or_a_garbled_retry_after_is_tried_again_aloud(
    tmp_path, source, trouble, monkeypatch, capsys
):
    monkeypatch.setattr(sources, "_TIMEOUT_SECONDS", 1)
    assert fetch(source(f"/good?{trouble}"), tmp_path).read_bytes() == CONTENT
    assert len(ARRIVALS[f"/good?{trouble}"]) == 2
    assert "Trying again" in capsys.readouterr().err


@pytest.mark.slow
def test_a_transfer_that_always_stalls_is_given_up(tmp_path, source, monkeypatch):
    monkeypatch.setattr(sources, "_TIMEOUT_SECONDS", 1)
    with pytest.raises(UserError, match="timed out"):
        fetch(source("/stalled"), tmp_path)
    assert len(ARRIVALS["/stalled"]) == 3
    assert not list((tmp_path / "set").iterdir())


@pytest.fixture
def pauses(monkeypatch):
    """Noted in place of being waited for."""
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted


@pytest.mark.parametrize(("asked", "expected"), [("120", [120] * 6), ("later", [4, 8, 16, 32, 64])])
def test_each_pause_is_announced(tmp_path, source, pauses, capsys, asked, expected):
    busy = source(f"/busy?{asked}")
    with pytest.raises(UserError, match="503"):
        fetch(busy, tmp_path)
    assert [pause for pause in pauses if pause] == expected
    said = capsys.readouterr().err
    for pause in expected:
        assert f"{busy.url}: the server answered 503. Trying again in {pause} s." in said


@pytest.mark.parametrize("asked", ["121", "3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_an_unreasonable_pause_is_refused_at_once(tmp_path, source, pauses, asked):
    with pytest.raises(UserError) as raised:
        fetch(source(f"/busy?{asked}"), tmp_path)
    for part in (f"Retry-After: {asked}", "Try again later", "data_mirror"):
        assert part in str(raised.value)
    assert not pauses


def test_a_repacked_copy_passes_by_its_content_and_not_by_its_shape(tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(tmp_path))
    packed = Source("a.gz", "0" * 64, "", (1000, 0), (hashlib.sha256(CONTENT).hexdigest(),))
    (tmp_path / "a.gz").write_bytes(gzip.compress(CONTENT.replace(b"2", b"3")))
    with pytest.raises(UserError, match="not the published file"):
        fetch(packed, tmp_path / "raw")
    (tmp_path / "a.gz").write_bytes(gzip.compress(CONTENT))
    assert fetch(packed, tmp_path / "raw").exists()


def test_the_mirrors_pmlb_tables_have_the_pinned_content(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(mirror))
    manifest = read_manifest(REPO / "data/raw/regression_sources.csv")
    held = [one for (one,) in manifest.values() if one.shape and (mirror / one.path).exists()]
    assert len([fetch(one, tmp_path) for one in held]) >= 16


def test_a_mirror_is_used_and_checked(tmp_path, source, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(tmp_path / "mirror"))
    (tmp_path / "mirror/set").mkdir(parents=True)
    (tmp_path / "mirror/set/a.csv").write_bytes(CONTENT[:-1])
    with pytest.raises(UserError, match="not the published file"):
        fetch(source("/absent"), tmp_path / "raw")
    assert not list((tmp_path / "raw/set").iterdir())
    (tmp_path / "mirror/set/a.csv").write_bytes(CONTENT)
    assert fetch(source("/absent"), tmp_path / "raw").read_bytes() == CONTENT


def test_the_five_datasets_have_their_published_shapes(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(mirror))
    shapes = {}
    for name, files in read_manifest(REPO / "data/raw/multiview_sources.csv").items():
        views = read_dataset([fetch(source, tmp_path) for source in files]).views
        shapes[name] = len(views), sum(map(len, views))
    assert shapes == {
        "supernovae": (6, 883),
        "galaxies": (26, 543),
        "michaelis_menten": (5, 31),
        "nikuradse": (6, 362),
        "networks": (8, 634),
    }
