"""How each program is set up and driven. None has Last.fm's or ListenBrainz's address in its settings."""

import json
import os
import pty
import shlex
import sys
import threading
import urllib.parse
import urllib.request
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

from proxies import is_open

from .machine import Machine, free_port, until
from .music import BYTES_A_SECOND

EXAMPLES = Path(__file__).resolve().parents[3] / "docs" / "examples"


class Program(ABC):
    """`settings` are the Players page's, under its heading `name`."""

    name: str
    needs_legacy_auth = False
    needs_https = False

    def __init__(self, machine: Machine, settings: list[str], token: str, files: list[Path]) -> None:
        self.machine, self.token, self.files = machine, token, files
        self.settings = [setting.replace("TOKEN", token) for setting in settings]
        self.music = files[0].parent
        self.start()

    @abstractmethod
    def start(self) -> None: ...

    def sign_in_for_the_hook(self) -> str:
        """Returns the setting that names the hook."""
        login, hook = self.settings
        self.machine.run(*shlex.split(login), "--token-stdin", typed=self.token)
        # This ends whatever the hook has left running.
        self.machine.callback(self.machine.run, "spinslip", "logout")
        return hook.replace("/path/to", str(EXAMPLES))


class Player(Program):
    @abstractmethod
    def play(self) -> None:
        """Plays the files in order, and stops after the last."""

    @abstractmethod
    def skip(self) -> None: ...


class Mpd(Player):
    name = "mpd with mpdscribble"
    needs_legacy_auth = True

    def start(self) -> None:
        machine, port = self.machine, free_port()
        machine.env.update(MPD_HOST="127.0.0.1", MPD_PORT=str(port))
        mpd = f"""
            music_directory "{self.music}"
            db_file "{machine.home}/mpd.db"
            bind_to_address "127.0.0.1"
            port "{port}"
            zeroconf_enabled "no"
            audio_output {{
                type "null"
                name "nothing"
            }}"""
        machine.start("mpd", "--no-daemon", "--stderr", machine.write("mpd.conf", mpd))
        until("mpd listens", lambda: is_open(port))
        machine.run("mpc", "--quiet", "--wait", "update")
        # Without `--conf` it could fall back on the system's file, which names Last.fm.
        settings = self.settings[0].replace("/path/to", str(machine.home))
        file = machine.write(".mpdscribble/mpdscribble.conf", settings)
        machine.start("mpdscribble", "--no-daemon", "--conf", file, "--log", "-", "--verbose", "2")
        # It subscribes to this channel once it has connected.
        until("mpdscribble follows mpd", lambda: machine.succeeds("mpc", "sendmessage", "mpdscribble", "hello"))

    def play(self) -> None:
        self.machine.run("mpc", "add", *(file.name for file in self.files))
        self.machine.run("mpc", "--quiet", "play")

    def skip(self) -> None:
        self.machine.run("mpc", "--quiet", "next")

    def love(self) -> None:
        self.machine.run("mpc", "sendmessage", "mpdscribble", "love")


class Cmus(Player):
    name = "cmus"

    def start(self) -> None:
        machine, hook = self.machine, self.sign_in_for_the_hook()
        sound_card = f"{sys.executable} {Path(__file__).with_name('sound_card.py')} {BYTES_A_SECOND}"
        machine.write(".asoundrc", f'pcm.!default {{ type file; slave.pcm null; file "|{sound_card}" }}')
        machine.write(".config/cmus/rc", "set output_plugin=alsa\nset softvol=true\nset mpris=false")
        # cmus can exit with "File exists" while it makes this folder at its first start.
        (machine.home / ".config/cmus/playlists").mkdir()
        screen, terminal = pty.openpty()
        machine.callback(os.close, screen)
        machine.start("cmus", stdin=terminal, stdout=terminal)
        os.close(terminal)
        threading.Thread(target=discard, args=[screen], daemon=True).start()
        until("cmus listens", lambda: machine.succeeds("cmus-remote", "--query"))
        machine.run("cmus-remote", "--raw", hook.removeprefix(":"))

    def play(self) -> None:
        self.machine.run("cmus-remote", "--queue", *self.files)
        last = str(self.files[-1])
        until("cmus has read the files", lambda: last in self.machine.output("cmus-remote", "--raw", "save -q -"))
        self.skip()
        self.machine.run("cmus-remote", "--play")

    def skip(self) -> None:
        self.machine.run("cmus-remote", "--next")


def discard(screen: int) -> None:
    with suppress(OSError):
        while os.read(screen, 4096):
            pass


class Mpv(Player):
    name = "mpv, or any MPRIS player"

    def start(self) -> None:
        machine, hook = self.machine, self.sign_in_for_the_hook()
        bus = machine.home / "bus"
        machine.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={bus}"
        machine.start("dbus-daemon", "--session", "--nofork", f"--address=unix:path={bus}")
        until("the session's bus is there", bus.exists)
        machine.start(hook)

    def play(self) -> None:
        self.machine.start("mpv", "--ao=null", "--no-video", "--no-terminal", "--ytdl=no", *self.files)

    def skip(self) -> None:
        self.machine.run("playerctl", "next")


class Mopidy(Player):
    name = "Mopidy"
    needs_https = True

    def start(self) -> None:
        self.port = free_port()
        own = [
            "[audio]\noutput = fakesink sync=true",
            f"[file]\nmedia_dirs = {self.music}\nmetadata_timeout = 30000",
            f"[http]\nhostname = 127.0.0.1\nport = {self.port}\nzeroconf =",
        ]
        file = self.machine.write("mopidy.conf", "\n".join([*own, *self.settings]))
        self.machine.start("mopidy", "--config", file)
        until("Mopidy listens", lambda: is_open(self.port))

    def call(self, method: str, **parameters: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": f"core.{method}", "params": parameters})
        url, headers = f"http://127.0.0.1:{self.port}/mopidy/rpc", {"Content-Type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers), timeout=60) as reply:
            answer = json.load(reply)
        assert "result" in answer, answer

    def play(self) -> None:
        self.call("tracklist.add", uris=[file.as_uri() for file in self.files])
        self.call("playback.play")

    def skip(self) -> None:
        self.call("playback.next")


class Supysonic(Program):
    """It plays nothing itself. A Subsonic app tells it what is playing, and what has been played."""

    name = "Supysonic"

    def start(self) -> None:
        machine, port = self.machine, free_port()
        database = f"[base]\ndatabase_uri = sqlite:///{machine.home}/supysonic.db"
        machine.write("supysonic.conf", "\n".join([database, *self.settings]))
        machine.run("supysonic-cli", "user", "add", "listener", "--password", "secret")
        machine.run("supysonic-cli", "folder", "add", "music", self.music)
        machine.run("supysonic-cli", "folder", "scan", "--foreground", "music")
        machine.start("supysonic-server", "--server", "waitress", "--host", "127.0.0.1", "--port", str(port))
        until("Supysonic listens", lambda: is_open(port))

        self.url = f"http://127.0.0.1:{port}"
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(f"{self.url}/user/login", b"user=listener&password=secret", timeout=60).close()
        with browser.open(f"{self.url}/user/me/listenbrainz/link?token={self.token}", timeout=60) as profile:
            assert b"Successfully linked" in profile.read()

    def call(self, method: str, **parameters: object) -> Any:
        query = urllib.parse.urlencode({"u": "listener", "p": "secret", "c": "test", "f": "json", **parameters})
        with urllib.request.urlopen(f"{self.url}/rest/{method}.view?v=1.10.2&{query}", timeout=60) as reply:
            answer = json.load(reply)["subsonic-response"]
        assert answer["status"] == "ok", answer
        return answer

    def scrobble(self, title: str, **parameters: object) -> None:
        songs = self.call("getRandomSongs")["randomSongs"]["song"]
        self.call("scrobble", id=next(song["id"] for song in songs if song["title"] == title), **parameters)
