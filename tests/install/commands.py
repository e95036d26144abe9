"""Running programs, and waiting for what they do."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

CHECKOUT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()

Word = str | Path
T = TypeVar("T")


def attempt(
    *command: Word, stdin: str = "", env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """`env` is added to this process's environment."""
    variables = {**os.environ, **(env or {})}
    return subprocess.run(
        command, input=stdin, env=variables, cwd=cwd, text=True, capture_output=True, timeout=1800, check=False
    )


def run(*command: Word, stdin: str = "", env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """The output of a command that has to succeed."""
    done = attempt(*command, stdin=stdin, env=env, cwd=cwd)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout.strip()


def eventually(what: str, probe: Callable[[], T | None], seconds: float = 120) -> T:
    """The probe's first answer that is neither empty nor false."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} seconds for {what}"
        time.sleep(0.25)
    return answer
