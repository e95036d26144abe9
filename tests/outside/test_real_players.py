"""mpd with mpdscribble, cmus, mpv, Mopidy and Supysonic play tracks into the real server.

Tracks take their real time, so every scenario runs at once, each with a server of its own.
"""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from conftest import BINARY, serving
from players.machine import Machine, until
from players.music import SECONDS, Track
from players.page import settings_for
from players.programs import Cmus, Mopidy, Mpd, Mpv, Supysonic

FIRST = Track("Åsa & The <Harbour> Lights", "Low Tide", "Salt")
SKIPPED = Track("Quarry Men", "Not This One", "Gravel")
LAST = Track("夜の港", "100% “Rain” + $(snow)", "B=sides; more")


def self_made_certificate(folder):
    certificate, key = str(folder / "certificate.pem"), str(folder / "key.pem")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=spinslip -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return {"SPINSLIP_TLS_CERT": certificate, "SPINSLIP_TLS_KEY": key}


@contextmanager
def set_up(program, tracks):
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory(prefix="spinslip-player-", dir="/tmp") as folder:
        home = Path(folder)
        (home / "music").mkdir()
        files = [track.write(home / "music", number) for number, track in enumerate(tracks, 1)]
        tls = self_made_certificate(home) if program.needs_https else {}
        with serving(**tls) as server, Machine(home, BINARY) as machine:
            if tls:
                machine.env["REQUESTS_CA_BUNDLE"] = tls["SPINSLIP_TLS_CERT"]
            legacy = ["--legacy-auth"] if program.needs_legacy_auth else []
            token = server.run("token", "create", "--label", "player", "--scope", "send", *legacy)
            settings = settings_for(program.name, server.run("admin-link"), server.tls)
            assert server.url.split("//")[1] in settings[0]
            yield server, program(machine, settings, token, files)


def playing(server):
    return (server.request("/now.json")["now_playing"] or {}).get("title")


def until_playing(server, track):
    until(f"the card says that {track.title} is playing", lambda: playing(server) == track.title)


def plays(server):
    """Oldest first."""
    return server.request("/v1/plays")["plays"][::-1]


def assert_delivered(server, tracks, seconds=90):
    until("the last play arrives", lambda: any(play["title"] == tracks[-1].title for play in plays(server)), seconds)
    assert [Track(play["artist"], play["title"], play["album"]) for play in plays(server)] == tracks
    assert server.run("rejected", "list", "--json").count('"id"') == 0


def plays_and_skips(program):
    with set_up(program, [FIRST, SKIPPED, LAST]) as (server, player):
        player.play()
        until_playing(server, FIRST)
        assert plays(server) == []
        if program is Mpd:
            player.love()
        until_playing(server, SKIPPED)
        player.skip()
        until_playing(server, LAST)
        assert_delivered(server, [FIRST, LAST])
        if program is not Mopidy:  # It sends no length.
            assert [play["duration_ms"] for play in plays(server)] == [SECONDS * 1000] * 2
        if program in (Cmus, Mpv):
            until("the card says that nothing is playing", lambda: playing(server) is None)
        if program is Mpd:
            loves = server.request("/1/feedback/user/me/get-feedback?metadata=true")["feedback"]
            assert [love["track_metadata"]["track_name"] for love in loves] == [FIRST.title]


def outage(program):
    with set_up(program, [FIRST, LAST]) as (server, player):
        player.play()
        until_playing(server, FIRST)
        assert plays(server) == []
        server.stop()
        time.sleep(2 * SECONDS + 5)
        back_at = datetime.now(UTC)
        server.start()
        # mpdscribble tries again after one minute, and then after two more.
        assert_delivered(server, [FIRST, LAST], seconds=200)
        assert all(datetime.fromisoformat(play["seen_at"]) < back_at for play in plays(server))


def relays_its_apps_plays(program):
    with set_up(program, [FIRST, LAST]) as (server, supysonic):
        for minute, track in enumerate([FIRST, LAST]):
            supysonic.scrobble(track.title, submission="false")
            assert playing(server) == track.title
            supysonic.scrobble(track.title, time=1_704_067_200_500 + minute * 60_000)
        assert_delivered(server, [FIRST, LAST])
        assert [(datetime.fromisoformat(play["seen_at"]), play["duration_ms"]) for play in plays(server)] == [
            (datetime(2024, 1, 1, 0, minute, tzinfo=UTC), SECONDS * 1000) for minute in range(2)
        ]


SCENARIOS = [
    *((plays_and_skips, program) for program in (Mpd, Cmus, Mpv, Mopidy)),
    *((outage, program) for program in (Mpd, Cmus, Mpv)),
    (relays_its_apps_plays, Supysonic),
]


@pytest.fixture(scope="module")
def running(request):
    """Starts the scenarios of the tests that were selected."""
    tests = [item for item in request.session.items if item.module is request.module]
    scenarios = [test.callspec.params["scenario"] for test in tests]
    with ThreadPoolExecutor(len(scenarios)) as threads:
        yield {scenario: threads.submit(*scenario) for scenario in scenarios}


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda it: f"{it[1].__name__}-{it[0].__name__}")
def test_player(running, scenario):
    running[scenario].result()
