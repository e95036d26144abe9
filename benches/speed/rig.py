"""One PostgreSQL, the stocked databases in it, and servers on fresh copies of those."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from history import write_bare_rows, write_listens
from processes import fetch, free_port, run, serving

PROJECT = Path(__file__).resolve().parents[2]

BARE_TABLE = """
    CREATE TABLE plays (account_id bigint NOT NULL, id uuid NOT NULL, seen_at timestamptz NOT NULL,
        track_id text NOT NULL, title text NOT NULL, artist text NOT NULL, album text, duration_ms int,
        PRIMARY KEY (account_id, id));
    CREATE INDEX plays_seen ON plays (account_id, seen_at DESC)"""


@dataclass
class Server:
    url: str
    pid: int
    database: str
    token: str

    def get(self, path: str) -> bytes:
        return fetch(self.url + path, {"X-Ingest-Token": self.token})


class Rig:
    """The stocks are `bare` for the baselines, `full` with all the plays, and `tenth` with a tenth of them."""

    def __init__(
        self, binary: Path, scratch: Path, plays: int, seconds: int, history: Path | None, cleanup: ExitStack
    ) -> None:
        self.binary, self.scratch, self.plays, self.seconds = binary, scratch, plays, seconds
        self.history = history
        # PostgreSQL and nginx's workers may run as other users.
        scratch.chmod(0o755)
        cleanup.enter_context(self.serve({"SPINSLIP_DATA_DIR": str(scratch / "host")}))

        self.listens = scratch / "full.jsonl"
        for stock, size in (("full", plays), ("tenth", plays // 10)):
            write_listens(scratch / f"{stock}.jsonl", size)
            self.sql("postgres", f'CREATE DATABASE "{stock}"')
            self.spinslip(stock, "import", scratch / f"{stock}.jsonl")
            if self.count(stock, "spinslip.plays") != size:
                sys.exit(f"the import did not store {size} plays")
            self.sql(stock, "VACUUM ANALYZE")

    @cached_property
    def bare_rows(self) -> Path:
        write_bare_rows(self.scratch / "bare.csv", self.plays)
        return self.scratch / "bare.csv"

    @cached_property
    def bare(self) -> str:
        self.sql("postgres", "CREATE DATABASE bare")
        self.sql("bare", BARE_TABLE, self.copy_command(), "VACUUM ANALYZE")
        return "bare"

    def describe(self) -> str:
        names = ("server_version", "fsync", "synchronous_commit", "shared_buffers")
        settings = ", ".join(f"{name} {self.sql('postgres', f'SHOW {name}').split()[0]}" for name in names)
        return f"{self.plays:,} plays; {os.cpu_count()} cores; {settings}"

    def url(self, database: str) -> str:
        return f"postgres://spinslip@localhost/{database}?sslmode=disable&host={self.scratch}/host/postgres"

    def sql(self, database: str, *commands: str) -> str:
        return run("psql", "-XAtq", "-vON_ERROR_STOP=1", self.url(database), *(f"-c{sql}" for sql in commands))

    def count(self, database: str, table: str) -> int:
        return int(self.sql(database, f"SELECT count(*) FROM {table}"))

    def copy_command(self) -> str:
        return f"COPY plays FROM '{self.bare_rows}' (FORMAT csv)"

    def environment(self, database: str) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], "DATABASE_URL": self.url(database), "SPINSLIP_SECRET_KEY": "b" * 32}

    def spinslip(self, database: str, *arguments: str | Path) -> str:
        return run(self.binary, *arguments, env=self.environment(database))

    @contextmanager
    def copy_of(self, stock: str) -> Iterator[str]:
        """So that every turn starts from the same rows, just after a checkpoint."""
        copy = f"copy_{time.monotonic_ns()}"
        self.sql("postgres", f'CREATE DATABASE {copy} TEMPLATE "{stock}" STRATEGY file_copy')
        os.sync()
        yield copy
        self.sql("postgres", f"DROP DATABASE {copy} WITH (FORCE)")

    @contextmanager
    def server(self, stock: str) -> Iterator[Server]:
        with self.copy_of(stock) as database, self.serve(self.environment(database)) as (url, pid):
            yield Server(url, pid, database, self.spinslip(database, "token", "create").strip())

    @contextmanager
    def serve(self, settings: dict[str, str]) -> Iterator[tuple[str, int]]:
        address = f"127.0.0.1:{free_port()}"
        flags = (
            "--listen",
            address,
            "--rate-limit",
            "0",
            "--cover-hosts",
            "none",
            "--log-level",
            "warn",
            "--no-backups",
        )
        log, env = self.scratch / f"{address}.log", {"PATH": os.environ["PATH"]} | settings
        with serving(self.binary, "serve", *flags, ready_at=f"http://{address}/readyz", log=log, env=env) as pid:
            yield f"http://{address}", pid
