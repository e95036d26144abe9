"""Running programs, and reading their memory."""

import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}{done.stdout}")
    return done.stdout


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def fetch(
    url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None, method: str | None = None
) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, body, dict(headers or {}), method=method)) as reply:
        return bytes(reply.read())


@contextmanager
def serving(*command: str | Path, ready_at: str, log: Path, env: Mapping[str, str] | None = None) -> Iterator[int]:
    """Gives the process's id once it answers at `ready_at`."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        while not answers(ready_at):
            if process.poll() is not None:
                sys.exit(f"{command[0]} exited: {log.read_text()}")
            time.sleep(0.05)
        yield process.pid
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def answers(url: str) -> bool:
    try:
        fetch(url)
    except OSError:
        return False
    return True


def peak_megabytes(pid: int) -> float:
    """The most resident memory that the process has had."""
    return number_after("VmHWM:", Path(f"/proc/{pid}/status").read_text()) * 1024 / 1e6


def cpu_seconds(pids: Iterable[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(it[11]) + int(it[12]) for it in fields) / os.sysconf("SC_CLK_TCK")


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def measured(*command: str | Path, env: Mapping[str, str], folder: Path) -> Usage:
    file = folder / "usage"
    seconds = timed(partial(run, "time", "--format=kilobytes: %M", f"--output={file}", *command, env=env))
    return Usage(seconds, number_after("kilobytes:", file.read_text()) * 1024 / 1e6)


def number_after(label: str, text: str) -> float:
    found = re.search(re.escape(label) + r"\s*([\d.]+)", text)
    if not found:
        sys.exit(f"no {label!r} in: {text}")
    return float(found[1])


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
