"""Top lists, counting and corrections."""

import json
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from history import ENDS_AT, seconds_apart
from load import pgbench
from processes import fetch, peak_megabytes, timed
from report import Report
from rig import Rig, Server

NAMES = {"artists": "artist", "albums": "album, artist", "tracks": "title, artist"}
READS_IN_A_TURN = 30
CORRECTED_PLAYS = 1000


def group_by(kind: str, since: datetime | None = None) -> str:
    names, period = NAMES[kind], f"AND seen_at >= to_timestamp({since.timestamp()})" if since else ""
    order = ", ".join(f'lower({name}) COLLATE "C"' for name in names.split(", "))
    return f"""SELECT {names}, count(*) FROM plays WHERE account_id = 1 {period}
        GROUP BY {names} ORDER BY count(*) DESC, {order} LIMIT 10"""


def top(rig: Rig, report: Report) -> None:
    def reads_a_second(server: Server, path: str, before_each: Callable[[Server], None] | None = None) -> float:
        seconds = 0.0
        for _ in range(READS_IN_A_TURN):
            if before_each:
                before_each(server)
            seconds += timed(partial(server.get, path))
        return READS_IN_A_TURN / seconds

    def baseline(kind: str, since: datetime | None = None) -> float:
        return pgbench(rig, rig.bare, group_by(kind, since), 1, rig.seconds)

    # The longest period that the totals of all time cannot answer.
    second_day = datetime.fromtimestamp(ENDS_AT - rig.plays * seconds_apart(rig.plays), UTC) + timedelta(days=1)
    nearly_all = f"from={second_day:%FT%TZ}"
    with rig.server("full") as server:
        for kind in NAMES:
            for period, query, since in (("all time", "", None), ("all but the first day", nearly_all, second_day)):
                path = f"/v1/top/{kind}?{query}"
                check_top(server.get(path), rig.sql(rig.bare, group_by(kind, since)))
                ours = partial(reads_a_second, server, path)
                report.compare(f"Top ten {kind} of {period}", "reads/s", ours, "`GROUP BY`", partial(baseline, kind))
        a_year_ago = datetime.now(UTC) - timedelta(days=365)
        for work, path, before_each, since in (
            ("Top ten artists of 365 days", "/v1/top/artists?period=365d", None, a_year_ago),
            ("Top ten artists of all time, just after a write", "/v1/top/artists", play_one, None),
        ):
            ours = partial(reads_a_second, server, path, before_each)
            report.compare(work, "reads/s", ours, "`GROUP BY`", partial(baseline, "artists", since))

    def first_after_import() -> float:
        with rig.copy_of("template0") as database, rig.serve(rig.environment(database)) as (url, pid):
            server = Server(url, pid, database, rig.spinslip(database, "token", "create").strip())
            server.get("/v1/top/artists")
            rig.spinslip(database, "import", rig.listens)
            # The token's use is noted once a minute, with a commit that is no part of the list.
            server.get("/v1/me")
            return 1 / timed(partial(server.get, "/v1/top/artists"))

    work = "The first top list after importing them all"
    report.compare(work, "reads/s", first_after_import, "`GROUP BY`", partial(baseline, "artists"))


def counting(rig: Rig, report: Report) -> None:
    peaks = []

    def microseconds_a_play(stock: str, plays: int) -> float:
        """As after an upgrade: every day is marked, and the server's job counts them."""
        with rig.server(stock) as server:
            rig.sql(server.database, FORGET_COUNTS)
            seconds = timed(partial(server.get, "/v1/summary"))
            peaks.append(peak_megabytes(server.pid))
            return seconds * 1e6 / plays

    def correction_milliseconds(stock: str, plays: int, is_spread: bool) -> float:
        """The artist's plays are all over the history, or else over its last 347 days."""
        span = plays * seconds_apart(plays) if is_spread else 347 * 86_400
        with rig.server(stock) as server:
            for first in range(0, CORRECTED_PLAYS, 100):
                ages = (n * span // CORRECTED_PLAYS for n in range(first, first + 100))
                send(server, [("Artsit", ENDS_AT - age - 150) for age in ages])
            server.get("/v1/summary")
            admin = {"Authorization": f"Bearer {rig.spinslip(server.database, 'admin-token').strip()}"}
            url = f"{server.url}/admin/v1/accounts/me/corrections"
            body = json.dumps({"match": {"artist": "Artsit"}, "set": {"artist": "Artist 7"}}).encode()
            started = time.perf_counter()
            made = json.loads(fetch(url, admin, body))
            fetch(f"{url}/{made['id']}", admin, method="DELETE")
            if made["listens"] != CORRECTED_PLAYS:
                sys.exit(f"the correction affected {made['listens']} listens")
            return 1000 * (time.perf_counter() - started)

    beside = f"itself at {rig.plays // 10:,} plays"
    correcting = f"Correcting an artist of {CORRECTED_PLAYS:,} plays in one year, and undoing that"
    measures: list[tuple[str, str, Callable[[str, int], float]]] = [
        ("Counting them all, for each play", "µs", microseconds_a_play),
        (correcting, "ms", partial(correction_milliseconds, is_spread=False)),
        ("The same, with those plays all over the history", "ms", partial(correction_milliseconds, is_spread=True)),
    ]
    for work, unit, measure in measures:
        full, tenth = partial(measure, "full", rig.plays), partial(measure, "tenth", rig.plays // 10)
        report.compare(work, unit, full, beside, tenth)
    report.at_most("Memory, counting", "MB", peaks)


FORGET_COUNTS = """
    TRUNCATE spinslip.placements, spinslip.spellings, spinslip.entities, spinslip.day_counts,
        spinslip.spelling_years, spinslip.sender_days, spinslip.histogram;
    INSERT INTO spinslip.changed_days (account_id, day)
    SELECT DISTINCT account_id, (seen_at AT TIME ZONE 'UTC')::date FROM spinslip.plays"""


def check_top(reply: bytes, expected: str) -> None:
    cells = ([row["name"], row.get("artist"), str(row["plays"])] for row in json.loads(reply)["top"])
    ours = ["|".join(filter(None, row)) for row in cells]
    if ours != expected.splitlines():
        sys.exit(f"the top lists differ: {ours}")


def play_one(server: Server) -> None:
    """Each has a title of its own, or it would collapse into the one before."""
    send(server, [("Artist 0", time.time())], str(uuid.uuid4()))


def fill_card(server: Server) -> None:
    send(server, [(f"Artist {n}", ENDS_AT - 300 * n) for n in range(100)])


def send(server: Server, artists_and_times: list[tuple[str, float]], title: str = "Low Tide") -> None:
    plays = [
        {
            "id": str(uuid.uuid4()),
            "title": title,
            "artist": artist,
            "seen_at": f"{datetime.fromtimestamp(at, UTC):%FT%TZ}",
        }
        for artist, at in artists_and_times
    ]
    fetch(f"{server.url}/v1/ingest", {"X-Ingest-Token": server.token}, json.dumps({"plays": plays}).encode())
