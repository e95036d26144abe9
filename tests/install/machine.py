"""A Debian tree booted by systemd-nspawn, with a real systemd and no network but its own loopback."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from commands import attempt, eventually, run

# This is about all that sudo passes on.
CLEAN_ENVIRONMENT = ["env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin", "DEBIAN_FRONTEND=noninteractive"]

# With these, the host needs no systemd of its own.
NSPAWN = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no"]


def prepare(tree: Path, script: str) -> None:
    """Runs a script in a tree that is not booted, on the host's network."""
    run(*NSPAWN, f"--directory={tree}", "--console=pipe", *CLEAN_ENVIRONMENT, "sh", "-ec", script)


class Machine:
    def __init__(self, tree: Path, init: int) -> None:
        self.tree = tree
        self.init = init
        self.inside = ["nsenter", f"--target={init}", "--all", *CLEAN_ENVIRONMENT]

    def run(self, *command: str) -> str:
        return run(*self.inside, *command)

    def attempt(self, *command: str) -> subprocess.CompletedProcess[str]:
        return attempt(*self.inside, *command)

    def path(self, path: str) -> Path:
        return self.tree / path.removeprefix("/")


@contextmanager
def booted(tree: Path) -> Iterator[Machine]:
    command = [*NSPAWN, f"--directory={tree}", "--private-network", "--console=passive", "--boot"]
    command.append("systemd.show_status=false")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as nspawn:

        def init() -> str:
            assert nspawn.poll() is None, "systemd-nspawn cannot boot here"
            return attempt("pgrep", f"--parent={nspawn.pid}", "--exact", "systemd").stdout

        try:
            machine = Machine(tree, int(eventually("systemd", init)))
            state = ["systemctl", "is-system-running"]
            eventually("the boot", lambda: machine.attempt(*state).stdout.strip() in ("running", "degraded"))
            yield machine
        finally:
            # It passes this on as an order to shut down.
            nspawn.send_signal(signal.SIGTERM)
