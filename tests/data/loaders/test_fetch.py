import http.server
import shutil
import threading
from functools import partial
from pathlib import Path

import pytest
import trees
from helpers import cli, real, write
from trees import files

from hashbench.data.loaders.mirflickr import MirFlickr, MirFlickrFeatures

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served").mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_keeps_only_whole_files_and_goes_on_where_it_stopped(home, mirror):
    served, fetch = Path("served").absolute(), ["data", "fetch", "mirflickr25k", "--mirror", mirror]
    assert "404" in cli(*fetch, status=2).stderr
    trees.mirflickr(served)
    for item in MirFlickr.downloads:
        trees.zip_up(served, item.name, [served / name for name in item.holds])
    last = served / MirFlickr.downloads[-1].name
    whole = last.read_bytes()
    last.write_bytes(whole[:1000])
    assert "not kept" in cli(*fetch, status=2).stderr and len(files(home)) == 2
    last.write_bytes(whole)
    assert cli(*fetch).stdout.count("Downloading") == 1
    assert len(MirFlickrFeatures().load()) == 60


def test_fetch_tries_a_busy_server_again_and_gives_up_on_a_silent_one(home, mirror, monkeypatch):
    answers, release = [503, 503, None], threading.Event()

    def respond(handler):
        status = answers.pop(0)
        handler.send_error(status) if status else release.wait(30)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", respond)
    monkeypatch.setattr("hashbench.data.loaders.fetch._PAUSES", (0, 0, 0))
    monkeypatch.setattr("hashbench.data.loaders.fetch._TIMEOUT", 1)
    message = cli("data", "fetch", "wiki", "--mirror", mirror, status=2).stderr
    release.set()
    assert "timed out" in message and not answers and not files(home)


def test_fetch_checks_wikis_digests(home, mirror):
    write("served/raw_features.mat", "<html>")
    assert "not kept" in cli("data", "fetch", "wiki", "--mirror", mirror, status=2).stderr
    shutil.copytree(real("wiki"), "served", dirs_exist_ok=True, copy_function=shutil.copyfile)
    cli("data", "fetch", "wiki", "--mirror", mirror)
    assert "2,866, of which 693" in cli("data", "info", "wiki").stdout
