"""The Dockerfile, built by Buildah, and compose.yaml, run by docker-compose on Podman."""

import json
from collections.abc import Iterator
from pathlib import Path

import journey
import pytest
from base_images import build_stand_ins
from commands import CHECKOUT, attempt, run
from podman import Podman
from visitor import FROM_OUTSIDE, Visitor, network_of

PROJECT = "listener"
# Compose looks for its build under this name.
IMAGE = f"{PROJECT}_spinslip"


class Compose(journey.Installation):
    def __init__(self, podman: Podman, network: list[str], dot_env: Path) -> None:
        self.podman = podman
        self.network = network
        self.dot_env = dot_env
        dot_env.touch()
        # A developer's own .env and override file are left out.
        file = CHECKOUT / "compose.yaml"
        self.command = ["docker-compose", f"--file={file}", f"--env-file={dot_env}", f"--project-name={PROJECT}"]

    def run(self, *arguments: str) -> str:
        return run(*self.command, *arguments, env=self.podman.env)

    def spinslip(self, *arguments: str) -> str:
        return self.run("exec", "-T", "spinslip", "spinslip", *arguments)

    def visitor(self) -> Visitor:
        return Visitor(FROM_OUTSIDE, self.network)

    def log(self) -> str:
        return self.run("logs", "--no-color")

    def backup_folder(self) -> Path:
        return Path(self.podman.run("volume", "inspect", "--format={{.Mountpoint}}", "spinslip-backups"))

    def start(self) -> None:
        self.run("up", "--detach", "--no-build")
        self.visitor().wait_until_ready()

    def stop(self) -> None:
        self.run("stop")

    def destroy_data(self) -> None:
        self.run("down")
        self.podman.run("volume", "rm", "spinslip-data")

    def destroy_data_in_use(self) -> None:
        self.run("exec", "-T", "spinslip", "sh", "-c", journey.delete_in_use(f"{journey.DATA}/*"))


@pytest.fixture(scope="module")
def compose(debian_tree: Path, scratch: Path) -> Iterator[Compose]:
    podman = Podman(scratch)
    podman.build(IMAGE, CHECKOUT, *build_stand_ins(podman, debian_tree, scratch))
    with podman.serving() as pid:
        yield Compose(podman, network_of(pid), scratch / ".env")


def test_compose_builds_from_the_folder_that_the_image_was_built_from(compose: Compose) -> None:
    assert f"context: {CHECKOUT}\n" in compose.run("config")


def test_the_image_alone_keeps_nothing_on_its_own_disk(compose: Compose) -> None:
    container = ["podman", "run", "--rm", "--network=none"]
    refusal = attempt(*container, IMAGE, env=compose.podman.env)
    assert "DATABASE_URL is not set" in refusal.stderr

    def shell(script: str, user: str = "") -> str:
        return run(*container, f"--user={user}", "--entrypoint=sh", IMAGE, "-ec", script, env=compose.podman.env)

    assert shell("id") == "uid=65532(spinslip) gid=65532(spinslip) groups=65532(spinslip)"
    assert "SPINSLIP_DATA_DIR" not in shell("env")
    assert shell("ls /usr/lib/postgresql") == "15"
    assert shell("find /var/lib/postgresql /etc/ssl/private -type f", user="root") == ""
    shell("test -s /etc/ssl/certs/ca-certificates.crt")


def test_a_listener_gets_in_plays_and_recovers(compose: Compose) -> None:
    compose.start()
    token = journey.get_in_and_play(compose)
    [container] = json.loads(compose.podman.run("inspect", compose.run("ps", "--quiet")))
    assert container["HostConfig"]["RestartPolicy"]["Name"] == "unless-stopped"
    assert container["HostConfig"]["Init"]

    journey.wait_for_automatic_backup(compose)
    compose.spinslip("doctor")
    journey.stop_under_a_request(compose, token)
    journey.lose_the_data_while_stopped(compose, token)
    journey.lose_the_data_while_running(compose, token)

    # An upgrade replaces the container.
    compose.run("down")
    compose.start()
    compose.visitor().wait_for_card("Landfall")

    # The manual's way to start again restores before the server is up.
    compose.spinslip("backup", journey.BACKUPS)
    compose.run("down")
    database = f"{journey.DATA}/postgres"
    compose.run("run", "--rm", "-T", "--entrypoint=mv", "spinslip", database, f"{database}.old")
    compose.run("run", "--rm", "-T", "spinslip", "restore", journey.BACKUPS)
    compose.start()
    compose.visitor().wait_for_card("Landfall")

    # A backup that was downloaded comes in by a pipe.
    newest = max(compose.backup_folder().glob("spinslip-*"))
    compose.destroy_data()
    compose.start()
    restore = [*compose.command, "exec", "-T", "spinslip", "spinslip", "restore", "-"]
    run("sh", "-c", '"$@" <"$0"', newest, *restore, env=compose.podman.env)
    compose.visitor().wait_for_card("Landfall")

    compose.dot_env.write_text("SPINSLIP_PUBLIC_URL=https://plays.example.com\nSPINSLIP_PUBLISH=127.0.0.1:8080\n")
    compose.run("up", "--detach", "--no-build")
    Visitor("http://127.0.0.1:8080", compose.network).wait_for_card("Landfall")
    assert Visitor("http://127.0.0.2:8080", compose.network).request("/now").status == 0
    assert compose.spinslip("admin-link").startswith("https://plays.example.com/admin/")
