"""A running server and a browser, for the tests that meet it with other people's software."""

import itertools
import json
import os
import shutil
import ssl
import subprocess
import tempfile
import threading
import urllib.request
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target"))
BINARY = TARGET / "debug" / "spinslip"


expect.set_options(timeout=30_000)

HARD_TITLES = [
    "W" * 200,
    "音楽" * 30,
    "שלום עולם " * 20,
    "a" + "👩‍👩‍👧" * 40,
    "Шум и ярость " * 9,
    "<script>document.title='ran'</script> R&B R&amp;B ]]>",
]


class Server:
    def __init__(self, data_dir, **settings):
        self.env = {
            "PATH": os.environ["PATH"],
            "SPINSLIP_DATA_DIR": data_dir,
            "SPINSLIP_LISTEN": "127.0.0.1:0",
            "SPINSLIP_COVER_HOSTS": "none",
            "SPINSLIP_RATE_LIMIT": "0",
            **settings,
        }
        self.tls = ssl.create_default_context(cafile=settings.get("SPINSLIP_TLS_CERT"))
        self.start()
        self.token = self.run("token", "create", "--legacy-auth")
        self.minutes = itertools.count()

    def start(self):
        """After a stop, it listens where it did before."""
        self.process = subprocess.Popen([BINARY, "serve"], env=self.env, stdout=subprocess.PIPE, text=True)
        card_line = next(line for line in self.process.stdout if "Card:" in line)
        self.url = card_line.split()[-1].removesuffix("/now")
        self.env["SPINSLIP_LISTEN"] = self.url.removeprefix("http://")

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def run(self, *arguments):
        return subprocess.check_output([BINARY, *arguments], env=self.env, text=True).strip()

    def request(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request, timeout=60, context=self.tls) as reply:
            return json.load(reply)

    def play(self, title, artist="The Harbour Lights", album=None, at=None):
        seen_at = (at or datetime.now(UTC)).isoformat()
        play = {"id": str(uuid.uuid4()), "title": title, "artist": artist, "album": album, "seen_at": seen_at}
        self.request("/v1/ingest", {"plays": [play]})

    def long_ago(self):
        """A time whose age on a card does not change during a test, and a minute later at each call."""
        return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=next(self.minutes))

    def start_playing(self, title, artist="The Harbour Lights", album=None):
        playing = {"artist_name": artist, "track_name": title, "release_name": album}
        self.request("/1/submit-listens", {"listen_type": "playing_now", "payload": [{"track_metadata": playing}]})


@contextmanager
def serving(**settings):
    # Under /tmp, which PostgreSQL's user can reach when the tests run as root.
    data_dir = tempfile.mkdtemp(prefix="spinslip-test-", dir="/tmp")
    server = Server(data_dir, **settings)
    try:
        yield server
    finally:
        if server.process.returncode is None:
            server.stop()
        shutil.rmtree(data_dir)


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def context(browser):
    # The proxies' certificates are self-made.
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], ignore_https_errors=True)
    errors, hosts = [], set()
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: hosts.add(request.url.split("/")[2].split(":")[0]))
    yield context
    context.close()
    assert errors == []
    assert hosts <= {"127.0.0.1", "localhost"}


@pytest.fixture
def visit_site(context, tmp_path):
    """Opens the given HTML as a page of somebody's site, which is not the server's."""
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=site.serve_forever, daemon=True).start()

    def visit(html):
        file = tmp_path / f"{uuid.uuid4()}.html"
        file.write_text(f"<!doctype html><meta charset=utf-8>{html}")
        page = context.new_page()
        page.goto(f"http://localhost:{site.server_port}/{file.name}")
        return page

    yield visit
    site.shutdown()


def sign_in(context, server):
    page = context.new_page()
    page.goto(server.run("admin-link"))
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Home")).to_be_visible()
    return page
