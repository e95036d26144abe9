"""Lets a new binary migrate a database while an old one takes plays from it, and then loads both.

Every ingest request must get a 200, and every play must be readable from the new binary, once.
Needs PostgreSQL with psql. To build the first release, and this one:

  git worktree add --detach ../spinslip-first d6f1c0f
  cargo build --release --locked --manifest-path ../spinslip-first/Cargo.toml
  cargo build --release --locked
  python3 -m tests.live_upgrade --old ../spinslip-first/target/release/spinslip --new target/release/spinslip
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from benches.speed.history import write_listens
from benches.speed.processes import free_port, run, serving
from tests.outside.phone import Phone

from .load import SENDERS, SLOW_READS, Instance

LOGS = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target")) / "live_upgrade"
LIMIT_SECONDS = 3600


@contextmanager
def serve(name: str, binary: Path, env: dict[str, str]) -> Iterator[int]:
    """Gives the port once the server is ready."""
    port = free_port()
    flags = ("--listen", f"127.0.0.1:{port}", "--rate-limit", "0", "--cover-hosts", "none")
    with serving(
        binary, "serve", *flags, ready_at=f"http://127.0.0.1:{port}/readyz", log=LOGS / f"{name}.log", env=env
    ):
        yield port


def fill(binary: Path, phone: Phone, plays: int, scratch: Path, env: dict[str, str]) -> None:
    write_listens(scratch / "history.jsonl", plays)
    run(binary, "import", scratch / "history.jsonl", env=env)
    # The first chart fills the tables of totals, so that the migrations meet those too.
    reply = replace(phone, timeout=600).request(SLOW_READS[0])
    if reply.status != 200:
        sys.exit(f"the first chart got {reply}")
    run("psql", "-Xq", env["DATABASE_URL"], "-c", "VACUUM ANALYZE")


def report(instance: Instance) -> list[str]:
    """Prints the instance's figures, and gives its faults."""
    slowest = max(instance.submissions, key=lambda submission: submission.seconds)
    refused = [submission for submission in instance.submissions if submission.reply.status != 200]
    failed_reads = Counter(f"{path} got {reply}" for path, reply in instance.reads if reply.status != 200)
    print(
        f"The {instance.name} one: {len(refused):,} of {len(instance.submissions):,} ingest requests failed, and the"
        f" slowest ({slowest.sender.name}) took {slowest.seconds:.2f} s;"
        f" {failed_reads.total():,} of {len(instance.reads):,} reads failed"
    )
    for failure, times in failed_reads.most_common(5):
        print(f"  {times:,} x {failure}")
    faults = Counter(f"{item.sender.name} to the {instance.name} one got {item.reply}" for item in refused)
    return [f"{times:,} x {fault}" for fault, times in faults.most_common(5)]


def read_back(old: Instance, new: Instance, imported: int) -> list[str]:
    """Plays are told apart by title, since the server chooses the id of a listen."""
    submissions = old.submissions + new.submissions
    sent = {play["title"] for item in submissions for play in item.plays}
    acknowledged = {play["title"] for item in submissions if item.reply.status == 200 for play in item.plays}
    copies, history = Counter[str](), Counter[str]()
    for play in new.phone.stored_plays():
        if play["title"] in sent:
            copies[play["title"]] += 1
        else:
            history[play["seen_at"]] += 1

    lost, doubled = len(acknowledged - copies.keys()), sum(count > 1 for count in copies.values())
    print(f"Of {len(acknowledged):,} acknowledged plays, {lost:,} are lost and {doubled:,} doubled")
    print(f"Of {imported:,} imported plays, {len(history):,} are there, in {history.total():,} rows")
    is_whole = not lost and not doubled and len(history) == history.total() == imported
    return [] if is_whole else ["the new one does not hold every play once"]


def check(old_binary: Path, new_binary: Path, plays: int, seconds: int, scratch: Path) -> list[str]:
    url = f"postgres://spinslip@localhost/postgres?sslmode=disable&host={scratch}/data/postgres"
    bare = {"PATH": os.environ["PATH"]}
    env = bare | {"DATABASE_URL": url}
    with serve("old", old_binary, bare | {"SPINSLIP_DATA_DIR": str(scratch / "data")}) as old_port:
        token = run(old_binary, "token", "create", env=env).strip()
        old = Instance("old", Phone(old_port, token))
        print(f"Importing {plays:,} plays into {url}", flush=True)
        fill(old_binary, old.phone, plays, scratch, env)

        with ExitStack() as running:
            with old.under_load():
                print("Loading the old one", flush=True)
                time.sleep(seconds / 3)
                began = time.monotonic()
                new = Instance("new", Phone(running.enter_context(serve("new", new_binary, env)), token))
                print(f"The new one migrated and was ready in {time.monotonic() - began:.2f} s", flush=True)
                with new.under_load():
                    time.sleep(seconds)

            # A sender whose reply was lost sends again, perhaps to the other release.
            for source, target in ((old, new), (new, old)):
                for sender in SENDERS:
                    target.submit(sender, next(item.plays for item in source.submissions if item.sender is sender))
            return report(old) + report(new) + read_back(old, new, plays)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 -m tests.live_upgrade", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--old", type=Path, required=True, metavar="BINARY", help="the release that is running")
    parser.add_argument("--new", type=Path, required=True, metavar="BINARY", help="the release that migrates")
    parser.add_argument("--plays", type=int, default=1_000_000, help="how many are stored (default: %(default)s)")
    parser.add_argument("--seconds", type=int, default=30, help="how long both are loaded (default: %(default)s)")
    options = parser.parse_args()
    if options.plays < 1 or options.seconds < 3:
        parser.error("--plays must be at least 1, and --seconds at least 3")
    for binary in (options.old, options.new):
        if not binary.is_file():
            parser.error(f"there is no {binary}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"FAILED: not done in {LIMIT_SECONDS} s; see {LOGS}"))
    signal.alarm(LIMIT_SECONDS)
    LOGS.mkdir(parents=True, exist_ok=True)
    # Under /tmp, which PostgreSQL's user can reach when this runs as root.
    with tempfile.TemporaryDirectory(prefix="spinslip-test-", dir="/tmp") as scratch:
        Path(scratch).chmod(0o755)
        faults = check(options.old.resolve(), options.new.resolve(), options.plays, options.seconds, Path(scratch))
    if faults:
        sys.exit("\n  ".join([f"FAILED; the logs are in {LOGS}", *faults]))
    print("Passed")


main()
