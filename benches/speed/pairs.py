"""What is measured, and beside what."""

import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count

from chores import backups, chores
from counting import counting, fill_card, top
from history import write_lastfm_rows
from listener import listener
from load import bare_inserts, wrk
from pages import pages
from peers import MALOJA_PLAYS, MALOJA_VERSION, Maloja, nginx
from processes import measured, peak_megabytes, timed
from relay import relay
from report import Report
from rig import BARE_TABLE, Rig, Server
from viewers import viewers

WARM_UP_SECONDS = 1

# Times for listens, apart from each other's and from the stored history.
listen_times = count(1_050_000_000, 2_000_000)


def ingest(rig: Rig, report: Report) -> None:
    peaks = []

    def ours(size: int, connections: int, accounts: int) -> float:
        with rig.server("full") as server:
            tokens = [server.token, *(new_account(rig, server, f"other{n}") for n in range(1, accounts))]
            load_for = partial(wrk, f"{server.url}/v1/ingest", connections, tokens=tokens)
            load_for(WARM_UP_SECONDS, "plays", size)
            before = rig.count(server.database, "spinslip.plays")
            load = load_for(rig.seconds, "plays", size)
            check_stored(rig.count(server.database, "spinslip.plays") - before, size * load.answered)
            peaks.append(peak_megabytes(server.pid))
            return size * load.rate()

    def theirs(size: int, connections: int) -> float:
        with rig.copy_of(rig.bare) as database:
            bare_inserts(rig, database, size, connections, WARM_UP_SECONDS)
            rig.count(database, "plays")
            return bare_inserts(rig, database, size, connections, rig.seconds)

    for work, size, connections, accounts in (
        ("Batches of 100, 8 connections", 100, 8, 1),
        ("Single plays, 8 connections", 1, 8, 1),
        ("Single plays, 32 connections", 1, 32, 1),
        ("Single plays, 32 connections and 32 accounts", 1, 32, 32),
    ):
        mine, bare = partial(ours, size, connections, accounts), partial(theirs, size, connections)
        report.compare(work, "plays/s", mine, "pgbench", bare)
    report.at_most("Memory, taking plays", "MB", peaks)


def cards(rig: Rig, report: Report) -> None:
    def rate(url: str, *script: str) -> float:
        return wrk(url, 64, rig.seconds, *script).rate()

    with rig.server("full") as server:
        report.at_most("Memory, idle", "MB", [peak_megabytes(server.pid)])
        for path, how, script in (
            ("/now.json", "", ()),
            ("/now", "", ()),
            ("/now.svg", "", ()),
            ("/now.json", ", a new `?t=` each time", ("stamped",)),
            ("/now.json", ", a new colour each time", ("uncached",)),
        ):
            with nginx(rig.scratch, server.get(path)) as file_url:
                ours, theirs = partial(rate, server.url + path, *script), partial(rate, file_url, *script)
                report.compare(f"`{path}`, 64 connections{how}", "requests/s", ours, "nginx", theirs)
        report.at_most("Memory, serving cards", "MB", [peak_megabytes(server.pid)])


def listenbrainz(rig: Rig, report: Report) -> None:
    maloja = Maloja(rig.scratch / "maloja")
    write_lastfm_rows(maloja.folder / "lastfm.csv", MALOJA_PLAYS)
    maloja.load(maloja.folder / "lastfm.csv")

    def ours() -> float:
        with rig.server("full") as server:
            url = f"{server.url}/1/submit-listens"
            load = wrk(url, 8, rig.seconds, "listens", 100, next(listen_times), tokens=[server.token])
            check_stored(rig.count(server.database, "spinslip.plays") - rig.plays, 100 * load.answered)
            return 100 * load.rate()

    def theirs() -> float:
        """By the rows stored, since it finishes few batches in a turn."""
        with maloja.running():
            url, before, started = f"{maloja.url}/apis/listenbrainz/1/submit-listens", maloja.stored(), time.monotonic()
            wrk(url, 8, 3 * rig.seconds, "listens", 100, next(listen_times), tokens=[maloja.key])
            return (maloja.stored() - before) / (time.monotonic() - started)

    beside = f"Maloja {MALOJA_VERSION} with {MALOJA_PLAYS:,} plays"
    report.compare("ListenBrainz batches of 100, 8 connections", "plays/s", ours, beside, theirs)


def growth(rig: Rig, report: Report) -> None:
    def milliseconds(stock: str, path: str, script: Sequence[str | int]) -> float:
        """Short turns on one connection, so that a batch's turn adds little to what is stored."""
        with rig.server(stock) as server:
            # Reads the primary key into the cache, where a running server has it.
            rig.sql(server.database, "SET enable_seqscan = off", "SELECT count(id) FROM spinslip.plays")
            turn = partial(wrk, server.url + path, 1, 1, *script, tokens=[server.token])
            turn()
            return 1000 / turn().rate()

    beside = f"itself at {rig.plays // 10:,} plays"
    for work, path, script in (
        ("A card, not reused", "/now.json", ("uncached",)),
        ("A history page of 100", "/v1/plays?limit=100", ()),
        ("A page of 100 listens", "/v1/listens?limit=100", ()),
        ("A batch of 100", "/v1/ingest", ("plays", 100)),
    ):
        full, tenth = (partial(milliseconds, stock, path, script) for stock in ("full", "tenth"))
        report.compare(work, "ms", full, beside, tenth)


def flood(rig: Rig, report: Report) -> None:
    with rig.server("full") as server:
        flooder = new_account(rig, server, "flooder")
        tokens = [flooder, rig.spinslip(server.database, "token", "create", "--account", "flooder").strip()]
        fill_card(replace(server, token=flooder))

        def milliseconds() -> float:
            return 1000 / wrk(f"{server.url}/v1/ingest", 1, rig.seconds, "plays", 1, tokens=[server.token]).rate()

        def alone() -> float:
            """Counting and vacuuming what the last flood sent would slow it, and flatter the ratio."""
            for token in (flooder, server.token):
                replace(server, token=token).get("/v1/summary")
            rig.sql(server.database, "VACUUM ANALYZE", "CHECKPOINT")
            return milliseconds()

        def during(path: str, *script: str | int) -> float:
            with ThreadPoolExecutor() as pool:
                load = pool.submit(wrk, server.url + path, 900, rig.seconds + 2, *script, tokens=tokens)
                time.sleep(1)
                figure = milliseconds()
            if not load.result().answered:
                sys.exit(f"no request of the flood was answered: {load.result()}")
            return figure

        for what, measure in (
            ("reading a card", partial(during, "/u/flooder/now.json", "stamped")),
            ("reading cards of new colours", partial(during, "/u/flooder/now.json", "uncached")),
            ("of another account's batches", partial(during, "/v1/ingest", "plays", 100)),
            ("of another account's single plays", partial(during, "/v1/ingest", "plays", 1)),
        ):
            report.compare(f"A play, beside 900 connections {what}", "ms", measure, "itself alone", alone)
        report.at_most("Memory, flooded", "MB", [peak_megabytes(server.pid)])


def imports(rig: Rig, report: Report) -> None:
    peaks = []

    def ours() -> float:
        with rig.copy_of("template0") as database:
            seconds, peak = measured(
                rig.binary, "import", rig.listens, env=rig.environment(database), folder=rig.scratch
            )
            peaks.append(peak)
            check_stored(rig.count(database, "spinslip.plays"), rig.plays)
            return seconds

    def theirs() -> float:
        with rig.copy_of("template0") as database:
            return timed(partial(rig.sql, database, BARE_TABLE, rig.copy_command()))

    report.compare("Importing and counting them all, from a ListenBrainz export", "s", ours, "`COPY`", theirs)
    report.at_most("Memory, importing", "MB", peaks)


GROUPS = {
    it.__name__: it
    for it in (
        ingest,
        cards,
        top,
        counting,
        pages,
        listenbrainz,
        listener,
        growth,
        flood,
        chores,
        viewers,
        imports,
        backups,
        relay,
    )
}


def new_account(rig: Rig, server: Server, name: str) -> str:
    """Gives a token for it."""
    rig.spinslip(server.database, "account", "create", name)
    return rig.spinslip(server.database, "token", "create", "--account", name).strip()


def check_stored(stored: int, acknowledged: int) -> None:
    if stored < acknowledged:
        sys.exit(f"{acknowledged} plays were acknowledged, and {stored} stored")
