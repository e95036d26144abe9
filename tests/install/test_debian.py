"""The Debian package, installed by apt on a machine of its own and run by systemd."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import journey
import pytest
from commands import CHECKOUT, TARGET, eventually, run
from machine import Machine, booted, prepare
from visitor import FROM_OUTSIDE, Visitor, network_of

SETTINGS = "/etc/spinslip.conf"
OLDER, NEWER = "/opt/older.deb", "/opt/newer.deb"


class Service(journey.Installation):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def spinslip(self, *arguments: str) -> str:
        return self.machine.run("spinslip", *arguments)

    def visitor(self) -> Visitor:
        return Visitor(FROM_OUTSIDE, network_of(self.machine.init))

    def log(self) -> str:
        return self.machine.run("journalctl", "--unit=spinslip", "--all")

    def backup_folder(self) -> Path:
        return self.machine.path(journey.BACKUPS)

    def start(self) -> None:
        self.machine.run("systemctl", "start", "spinslip")
        self.visitor().wait_until_ready()

    def stop(self) -> None:
        self.machine.run("systemctl", "stop", "spinslip")

    def destroy_data(self) -> None:
        self.stop()
        self.destroy_data_in_use()

    def destroy_data_in_use(self) -> None:
        self.machine.run("sh", "-c", journey.delete_in_use(journey.DATA))

    def pid(self) -> int:
        return int(self.machine.run("systemctl", "show", "--value", "--property=MainPID", "spinslip"))

    def apt(self, *arguments: str) -> None:
        self.machine.run("apt-get", "--yes", "--no-install-recommends", *arguments)

    def add_settings(self, lines: str) -> None:
        with self.machine.path(SETTINGS).open("a") as file:
            file.write(lines)
        self.stop()
        self.start()


@pytest.fixture(scope="module")
def installed_tree(debian_tree: Path, scratch: Path) -> Path:
    """The package is installed under a running systemd, which has to start it."""
    tree = scratch / "installed"
    run("cp", "--archive", debian_tree, tree)
    for path, time in [(OLDER, "1700000000"), (NEWER, "1800000000")]:
        env = {"SOURCE_DATE_EPOCH": time, "DPKG_DEB_COMPRESSOR_TYPE": "none"}
        package = run(CHECKOUT / "packaging/debian/build.sh", TARGET / "debug/spinslip", scratch, env=env)
        shutil.move(package, tree / path.removeprefix("/"))
    install = "apt-get install --yes --no-install-recommends"
    prepare(tree, f"apt-get update; {install} systemd-sysv; {install} --download-only {OLDER}")
    with booted(tree) as machine:
        service = Service(machine)
        service.apt("install", OLDER)
        service.visitor().wait_until_ready()
    return tree


@pytest.fixture
def service(installed_tree: Path, scratch: Path) -> Iterator[Service]:
    """Each test boots a copy of that machine, where the service has to start by itself."""
    tree = scratch / "copy"
    run("cp", "--archive", installed_tree, tree)
    try:
        with booted(tree) as machine:
            service = Service(machine)
            service.visitor().wait_until_ready()
            yield service
    finally:
        shutil.rmtree(tree)


def first_play(service: Service) -> str:
    token = service.spinslip("token", "create")
    assert service.visitor().play(token, journey.FIRST_PLAY).status == 200
    return token


def test_a_listener_gets_in_plays_and_recovers(service: Service) -> None:
    token = journey.get_in_and_play(service)
    journey.wait_for_automatic_backup(service)
    service.spinslip("doctor")
    journey.stop_under_a_request(service, token)
    journey.lose_the_data_while_stopped(service, token)
    journey.lose_the_data_while_running(service, token)

    # The manual's way to start again restores before the server is up.
    service.spinslip("backup", journey.BACKUPS)
    service.destroy_data()
    service.spinslip("restore", journey.BACKUPS)
    assert service.machine.run("find", journey.DATA, "!", "-user", "spinslip") == ""
    service.start()
    service.visitor().wait_for_card("Landfall")


def test_the_service_is_confined_and_comes_back_after_a_crash(service: Service) -> None:
    first_play(service)
    machine, pid = service.machine, service.pid()
    assert machine.run("stat", "--format=%U", f"/proc/{pid}") == "spinslip"
    assert "NoNewPrivs:\t1" in machine.run("cat", f"/proc/{pid}/status")
    as_the_service = ["nsenter", f"--target={pid}", "--mount", "touch"]
    assert "Read-only" in machine.attempt(*as_the_service, "/var/lib/planted").stderr
    machine.run(*as_the_service, "/mnt/another-disk")

    machine.run("systemctl", "kill", "--kill-whom=main", "--signal=KILL", "spinslip")
    eventually("a new process", lambda: service.pid() not in (0, pid))
    service.visitor().wait_for_card(journey.FIRST_PLAY)


def test_other_users_get_neither_the_settings_nor_a_way_in(service: Service) -> None:
    service.machine.run("useradd", "--create-home", "guest")
    for command in [f"cat {SETTINGS}", f"ls {journey.BACKUPS}", "spinslip admin-link", "spinslip token create"]:
        refusal = service.machine.attempt("runuser", "--login", "guest", "--command", command)
        assert refusal.returncode != 0 and "Permission denied" in refusal.stderr, command


@pytest.mark.parametrize(
    "line",
    [
        "SPINSLIP_JWT_SECRET=a&b $HOME #c `d` (e); f=g\\\\h and enough bytes  \n",
        '  SPINSLIP_JWT_SECRET = "in quotes, & with $HOME and enough bytes "',
    ],
    ids=["bare", "quoted"],
)
def test_commands_read_the_settings_as_the_service_does(service: Service, line: str) -> None:
    def status_with(admin_token: str) -> int:
        return (
            service.visitor().request("/admin/v1/accounts", ("header", f"Authorization: Bearer {admin_token}")).status
        )

    signed_by_the_generated_secret = service.spinslip("admin-token")
    service.add_settings(f"SPINSLIP_PUBLIC_URL='https://plays.example.com'\n{line}")
    assert status_with(signed_by_the_generated_secret) == 401
    assert status_with(service.spinslip("admin-token")) == 200
    assert service.spinslip("admin-link").startswith("https://plays.example.com/admin/")


def test_upgrading_removing_and_purging_keep_the_plays(service: Service) -> None:
    machine = service.machine
    token = first_play(service)
    service.spinslip("backup", f"{journey.BACKUPS}/by-hand")
    service.add_settings("SPINSLIP_PUBLIC_URL=https://plays.example.com\n")
    pid = service.pid()
    service.apt("install", NEWER)
    assert service.pid() not in (0, pid)
    service.visitor().wait_for_card(journey.FIRST_PLAY)
    assert "\nSPINSLIP_PUBLIC_URL=" in machine.path(SETTINGS).read_text()

    # As after an upgrade of Debian, no package needs this PostgreSQL and it has no cluster of Debian's.
    machine.run("pg_dropcluster", "--stop", "15", "main")
    service.apt("remove", "spinslip")
    assert service.visitor().request("/healthz").status == 0
    assert "Remv postgresql-15 " not in machine.run("apt-get", "--simulate", "autoremove")

    service.apt("purge", "spinslip")
    assert "Remv postgresql-15 " in machine.run("apt-get", "--simulate", "autoremove")
    assert machine.run("find", "/etc", "-name", "*spinslip*") == ""
    assert machine.path(f"{journey.BACKUPS}/by-hand").exists()
    service.apt("install", NEWER)
    service.visitor().wait_for_card(journey.FIRST_PLAY)
    assert service.visitor().play(token, "Encore").status == 200

    # An upgrade starts no service that its owner has turned off.
    machine.run("systemctl", "disable", "--now", "spinslip")
    service.apt("install", "--reinstall", NEWER)
    assert service.pid() == 0
