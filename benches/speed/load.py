"""The load generators: wrk for HTTP, and pgbench for the baselines."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from history import DURATION_MS
from processes import number_after, run
from rig import Rig, Server

SCRIPT = Path(__file__).with_name("requests.lua")

BARE_INSERT = """
    INSERT INTO plays
    SELECT 1, id, now() + n * interval '1 second', track_id, title, artist, album, duration_ms
    FROM unnest(ARRAY(SELECT gen_random_uuid() FROM generate_series(1, {size})),
        :track_ids::text[], :titles::text[], :artists::text[], :albums::text[], :durations::int[])
        WITH ORDINALITY sent (id, track_id, title, artist, album, duration_ms, n)
    ON CONFLICT DO NOTHING"""


@dataclass
class Load:
    answered: int
    refused: int
    seconds: float

    def rate(self) -> float:
        """Requests a second. A refusal is quick, so a turn with one does not count."""
        if self.refused or not self.answered:
            sys.exit(f"requests failed: {self}")
        return self.answered / self.seconds


def wrk(url: str, connections: int, seconds: int, *script: str | int, tokens: Sequence[str] = ()) -> Load:
    """`script` holds the arguments for requests.lua."""
    flags = (f"-t{min(connections, 2)}", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", f"-s{SCRIPT}")
    output = run("wrk", *flags, url, "--", *map(str, script), env=os.environ | {"TOKENS": " ".join(tokens)})
    answered, refused, elapsed = (number_after(label, output) for label in ("answered:", "refused:", "seconds:"))
    return Load(int(answered), int(refused), elapsed)


@dataclass
class Latency:
    """In milliseconds."""

    mean: float
    longest: float


def paced_plays(server: Server, work: Callable[[], object]) -> Latency:
    """Sends a play every 20 ms for as long as the work takes."""
    command = ("wrk", "-t1", "-c1", "-d1h", "--timeout=60s", f"-s{SCRIPT}", f"{server.url}/v1/ingest", "--", "paced")
    server.get("/v1/me")
    with subprocess.Popen(
        command, env=os.environ | {"TOKENS": server.token}, stdout=subprocess.PIPE, text=True
    ) as load:
        try:
            work()
        finally:
            load.send_signal(signal.SIGINT)
        output = load.communicate()[0]
    if number_after("refused:", output) or not number_after("answered:", output):
        sys.exit(f"plays were not stored: {output}")
    return Latency(number_after("mean ms:", output), number_after("longest ms:", output))


def pgbench(rig: Rig, database: str, sql: str, connections: int, seconds: int, *variables: str) -> float:
    """Transactions a second."""
    (rig.scratch / "pgbench.sql").write_text(sql)
    flags = ("-n", "-Mprepared", f"-j{min(connections, 2)}", f"-c{connections}", f"-T{seconds}", *variables)
    return number_after("tps =", run("pgbench", *flags, "-f", rig.scratch / "pgbench.sql", rig.url(database)))


def bare_inserts(rig: Rig, database: str, size: int, connections: int, seconds: int) -> float:
    """Plays a second."""
    columns = {"track_ids": "i.{0}.1", "titles": "Track 1 of {0}", "artists": "Artist {0}", "albums": "Album 1"}
    columns["durations"] = str(DURATION_MS)
    arrays = (f"-D{name}={{{','.join(map(value.format, range(size)))}}}" for name, value in columns.items())
    return size * pgbench(rig, database, BARE_INSERT.format(size=size), connections, seconds, *arrays)
