"""What a listener does with a new server, whichever way it was installed."""

import time
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from commands import eventually
from visitor import Visitor

DATA = "/var/lib/spinslip"
BACKUPS = "/var/backups/spinslip"
FIRST_PLAY = "Low Tide"


class Installation(ABC):
    @abstractmethod
    def spinslip(self, *arguments: str) -> str:
        """Runs a command as the manual says to."""

    @abstractmethod
    def visitor(self) -> Visitor: ...

    @abstractmethod
    def log(self) -> str: ...

    @abstractmethod
    def backup_folder(self) -> Path:
        """Where this machine sees it."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def destroy_data(self) -> None:
        """Leaves the server stopped."""

    @abstractmethod
    def destroy_data_in_use(self) -> None:
        """Leaves the server running."""


def delete_in_use(paths: str) -> str:
    """A shell command that tries twice, since PostgreSQL may add a file to a folder that is being emptied."""
    return f"rm -rf {paths} || rm -rf {paths}"


def get_in_and_play(installation: Installation) -> str:
    """Returns the token of the player."""
    owner, stranger = installation.visitor(), installation.visitor()
    owner.wait_until_ready()
    assert stranger.sign_in("/admin/sign-in?link=guessed").status == 401
    assert stranger.request("/admin/sign-in", ("data", "name=me&password=")).status == 401
    assert stranger.play("guessed", "Not Mine").status == 401

    link = installation.spinslip("admin-link")
    assert owner.sign_in(link).status == 303
    assert stranger.sign_in(link).status == 401
    token = installation.spinslip("token", "create", "--label", "player")
    assert owner.play(token, FIRST_PLAY).status == 200
    stranger.wait_for_card(FIRST_PLAY)
    eventually("the play on the owner's page", lambda: FIRST_PLAY in owner.request("/admin/history").body)
    for page in ["/admin/history", "/admin/backups"]:
        assert (owner.request(page).status, stranger.request(page).status) == (200, 303)

    log = installation.log()
    assert "admin-link" in log
    for secret in [token, urlsplit(link).query.removeprefix("link="), "link=", "X-Ingest-Token"]:
        assert secret not in log
    return token


def stop_under_a_request(installation: Installation, token: str) -> None:
    player = installation.visitor()
    with ThreadPoolExecutor() as background:
        with player.playing_slowly(token, "Last Orders"):
            stopping = background.submit(installation.stop)
            eventually("the server to refuse connections", lambda: player.request("/healthz").status == 0)
            # This is time enough for PostgreSQL to stop, had it been signalled too.
            time.sleep(2)
        stopping.result()
    assert "the private PostgreSQL stopped" not in installation.log()
    installation.start()
    player.wait_for_card("Last Orders")


def wait_for_automatic_backup(installation: Installation) -> Path:
    folder = installation.backup_folder()
    backup = eventually("a backup", lambda: next(folder.glob("spinslip-*"), None))
    assert backup.stat().st_mode & 0o777 == 0o600
    return backup


def restore_and_play(installation: Installation, token: str, last_title: str, next_title: str) -> None:
    """The last play is back after one command, and the player's token still works."""
    installation.spinslip("restore", BACKUPS)
    player = installation.visitor()
    player.wait_for_card(last_title)
    eventually("a play to be taken", lambda: player.play(token, next_title).status == 200, seconds=30)
    player.wait_for_card(next_title)


def lose_the_data_while_stopped(installation: Installation, token: str) -> None:
    """The server is back on an empty database before the owner notices, as after a reboot."""
    installation.destroy_data()
    installation.start()
    owner = installation.visitor()
    card = owner.request("/now")
    assert card.status == 200 and FIRST_PLAY not in card.body
    assert owner.play(token, "Too Early").status == 401
    assert owner.sign_in(installation.spinslip("admin-link")).status == 303
    restore_and_play(installation, token, FIRST_PLAY, "High Water")


def lose_the_data_while_running(installation: Installation, token: str) -> None:
    player = installation.visitor()
    assert player.play(token, "Undertow").status == 200
    installation.spinslip("backup", BACKUPS)
    installation.destroy_data_in_use()
    # PostgreSQL writes on to its deleted files until the server notices and stops it.
    eventually("plays to be refused", lambda: player.play(token, "Adrift").status == 503, seconds=10)
    restore_and_play(installation, token, "Undertow", "Landfall")
