"""Runs spinslip and its baselines in turns on one PostgreSQL, and prints the ratios with their spread."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from pairs import GROUPS
from processes import run
from report import Report
from rig import PROJECT, Rig


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 benches/speed", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--binary", type=Path, help="measure this one instead of building a release")
    parser.add_argument("--plays", type=int, default=1_000_000, help="how many are stored (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default: %(default)s)")
    parser.add_argument("--seconds", type=int, default=3, help="the length of a turn (default: %(default)s)")
    parser.add_argument(
        "--history", type=Path, help="for `listener`: a CSV of artist, album, title and time, with no header"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")

    os.environ["PATH"] += ":/usr/sbin"
    if missing := [tool for tool in ("psql", "pgbench", "wrk", "nginx", "time") if not shutil.which(tool)]:
        sys.exit(f"not installed: {', '.join(missing)}")
    if not options.binary:
        run("cargo", "build", "--release", "--locked", "--manifest-path", PROJECT / "Cargo.toml")
    binary = (options.binary or PROJECT / "target/release/spinslip").resolve()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        # /tmp is often in memory, where a commit costs nothing.
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="spinslip-bench-", dir="/var/tmp")))
        rig = Rig(binary, scratch, options.plays, options.seconds, options.history, cleanup)
        report = Report(options.rounds, rig.describe())
        for name in options.groups or GROUPS:
            GROUPS[name](rig, report)


main()
