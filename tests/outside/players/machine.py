"""A listener's home folder, and the programs that run in it."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any


def until(what: str, is_done: Callable[[], object], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.3)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Machine(ExitStack):
    """Its programs see no settings but those in its folder, and end with it."""

    def __init__(self, home: Path, binary: Path) -> None:
        super().__init__()
        self.home = home
        self.env = {
            "PATH": f"{binary.parent.resolve()}:{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "LANG": "C.UTF-8",
            "TERM": "xterm",
        }

    def write(self, name: str, text: str) -> str:
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
        return str(file)

    def run(self, *command: str | Path, typed: str = "") -> None:
        subprocess.run(command, env=self.env, cwd=self.home, input=typed, text=True, check=True, timeout=120)

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, env=self.env, text=True, timeout=60)

    def succeeds(self, *command: str) -> bool:
        return subprocess.run(command, env=self.env, capture_output=True, check=False, timeout=60).returncode == 0

    def start(self, *command: str | Path, **streams: Any) -> None:
        streams = {"stdin": subprocess.DEVNULL, **streams}
        process = subprocess.Popen(command, env=self.env, cwd=self.home, start_new_session=True, **streams)
        self.callback(end, process)


def end(process: subprocess.Popen[bytes]) -> None:
    """A hook is several processes, so the whole group ends."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(timeout=20)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
