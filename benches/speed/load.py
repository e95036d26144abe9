"""The load generators: wrk for HTTP, and pgbench for the baselines."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from history import DURATION_MS
from processes import number_after, run
from rig import Rig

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
