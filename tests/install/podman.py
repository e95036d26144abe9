"""Podman behind Docker's API, with images, volumes and a network that nothing else on the machine shares."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from commands import Word, eventually, run

STORAGE = """
[storage]
driver = "overlay"
graphroot = "{folder}/storage"
runroot = "{folder}/run"
"""

# These need no systemd and no right to raise limits, and runc works with either version of control groups.
ENGINE = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{folder}/tmp"
[network]
network_config_dir = "{folder}/networks"
"""


class Podman:
    def __init__(self, folder: Path) -> None:
        self.socket = folder / "api.sock"
        self.env = {"DOCKER_HOST": f"unix://{self.socket}"}
        for variable, text in [("CONTAINERS_STORAGE_CONF", STORAGE), ("CONTAINERS_CONF", ENGINE)]:
            file = folder / variable.lower()
            file.write_text(text.format(folder=folder))
            self.env[variable] = str(file)

    def build(self, name: str, context: Path, *options: str) -> None:
        """It uses the machine's network, for Debian's packages."""
        buildah = ["buildah", "build", "--isolation=chroot", "--pull-never", "--format=docker", f"--tag={name}"]
        run(*buildah, *options, context, env=self.env)

    def run(self, *arguments: Word) -> str:
        return run("podman", f"--url=unix://{self.socket}", *arguments, env=self.env)

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Yields a process in the network namespace where ports are published."""
        settings = [f"{name}={value}" for name, value in self.env.items()]
        script = 'ip link set lo up && exec podman system service --time=0 "$DOCKER_HOST"'
        with subprocess.Popen(["env", *settings, "unshare", "--net", "sh", "-c", script]) as service:
            try:
                eventually("Podman", self.socket.exists)
                yield service.pid
            finally:
                try:
                    self.run("rm", "--all", "--force", "--time=0")
                finally:
                    service.terminate()
