"""The programs that spinslip is measured beside."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from processes import free_port, run, serving
from rig import PROJECT

MALOJA_VERSION = "3.2.9"

# A million would take it many minutes to load. Fewer can only favour it.
MALOJA_PLAYS = 20_000


@contextmanager
def nginx(folder: Path, contents: bytes) -> Iterator[str]:
    """Gives the URL of a file with these contents."""
    address = f"127.0.0.1:{free_port()}"
    (folder / "file").write_bytes(contents)
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(f"""
        daemon off; worker_processes {os.cpu_count()}; pid nginx.pid; events {{}}
        http {{
            access_log off; keepalive_requests 100000000; {temporary}
            server {{ listen {address}; location = /file {{ root {folder}; }} }}
        }}""")
    url = f"http://{address}/file"
    with serving("nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr", ready_at=url, log=folder / "nginx.log"):
        yield url


class Maloja:
    key = "bench"

    def __init__(self, folder: Path) -> None:
        self.folder, self.program = folder, install_maloja()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.env = os.environ | {"MALOJA_DATA_DIRECTORY": str(folder), "MALOJA_FORCE_PASSWORD": self.key}
        folder.mkdir()
        (folder / "apikeys.yml").write_text(f"bench: {self.key}\n")
        # By itself it would listen on every interface and call outside services.
        settings = {"host": '"127.0.0.1"', "port": port, "skip_setup": True, "metadata_providers": []}
        settings |= dict.fromkeys(("send_stats", "proxy_images", "scrobble_lastfm"), False)
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        (folder / "settings.ini").write_text(f"[MALOJA]\n{lines}")
        # Its first start makes its database.
        with self.running():
            pass

    def load(self, history: Path) -> None:
        run(self.program, "import", history, env=self.env)

    def running(self) -> AbstractContextManager[int]:
        ready_at = f"{self.url}/apis/mlj_1/scrobbles?perpage=10"
        return serving(self.program, "run", ready_at=ready_at, log=self.folder / "run.log", env=self.env)

    def stored(self) -> int:
        with closing(sqlite3.connect(self.folder / "malojadb.sqlite", timeout=60)) as database:
            return int(database.execute("SELECT count(*) FROM scrobbles").fetchone()[0])


def install_maloja() -> Path:
    run(PROJECT / ".ci/maloja.sh")
    return PROJECT / "target/ci/maloja/bin/maloja"
