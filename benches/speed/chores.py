"""A play during work on the whole history, and what backing up and restoring cost."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import sleep

from load import Latency, paced_plays
from processes import measured
from report import Report
from rig import Rig


def chores(rig: Rig, report: Report) -> None:
    def alone() -> float:
        with rig.server("full") as server:
            return paced_plays(server, partial(sleep, rig.seconds)).mean

    def during(arguments: Sequence[str | Path], latencies: list[Latency]) -> float:
        with rig.server("full") as server:
            latencies.append(paced_plays(server, partial(rig.spinslip, server.database, *arguments)))
            return latencies[-1].mean

    import_id = str(json.loads(rig.spinslip("full", "import", "--list", "--json"))["imports"][0]["id"])
    commands: dict[str, Sequence[str | Path]] = {
        "an undo of them all": ("import", "--undo", import_id),
        "a rebuild": ("rebuild",),
        "a correction of the top artist": ("correction", "add", "--artist", "Artist 0", "--set-artist", "Artist 1"),
        "a backup": ("backup", rig.scratch / "full.backup"),
    }
    for chore, arguments in commands.items():
        latencies = list[Latency]()
        report.compare(f"A play, during {chore}", "ms", partial(during, arguments, latencies), "itself alone", alone)
        report.at_most("The slowest of those", "ms", [latency.longest for latency in latencies])


def backups(rig: Rig, report: Report) -> None:
    seconds: dict[tuple[str, str], list[float]] = {}

    def megabytes(command: str, stock: str) -> float:
        with rig.copy_of(stock if command == "backup" else "template0") as database:
            file = rig.scratch / f"{stock}.backup"
            usage = measured(rig.binary, command, file, env=rig.environment(database), folder=rig.scratch)
            seconds.setdefault((command, stock), []).append(usage.seconds)
            return usage.megabytes

    for command, work in (("backup", "Backing them all up"), ("restore", "Restoring and counting them all")):
        full, tenth = (partial(megabytes, command, stock) for stock in ("full", "tenth"))
        report.compare(f"Memory, {work.lower()}", "MB", full, f"itself at {rig.plays // 10:,} plays", tenth)
        report.at_most(work, "s", seconds[command, "full"])
    report.at_most("The backup's size", "MB", [(rig.scratch / "full.backup").stat().st_size / 1e6])
