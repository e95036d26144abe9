"""Cuts the power of an emulated machine in mid-load, boots it again, and looks for all that it acknowledged.

A last cut is the control: with fsync disabled by libeatmydata, it must lose both plays and posts.
Needs Debian 12 on amd64 with PostgreSQL, and package lists that are up to date (apt-get update).
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tests.outside.phone import Phone, invent_plays

from .guest import Guest, Machine
from .images import unpack_packages

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target")).resolve()
SENDERS = 3
# No cut comes before there is this much to lose.
LEAST_PLAYS, LEAST_POSTS = 500, 5


@dataclass
class Promised:
    """Titles by id, of the plays that got a 200 and of the posts that printed their keys."""

    plays: dict[str, str] = field(default_factory=dict)
    posts: dict[str, str] = field(default_factory=dict)


def load_and_cut(guest: Guest, chance: random.Random) -> Promised:
    plays: dict[str, str] = {}
    phone = Phone(guest.port, guest.token)

    def keep_sending(seed: int) -> None:
        own_chance = random.Random(seed)
        while guest.qemu.returncode is None:
            batch = invent_plays(own_chance.choice((1, 10, 100)), own_chance)
            if phone.send(batch).status == 200:
                plays.update({play["id"]: play["title"] for play in batch})
            else:
                time.sleep(0.1)

    with ThreadPoolExecutor(SENDERS) as pool:
        try:
            senders = [pool.submit(keep_sending, chance.getrandbits(64)) for _ in range(SENDERS)]
            guest.start_posting()
            guest.wait_until("it took the load", lambda: len(plays) >= LEAST_PLAYS and len(guest.posts) >= LEAST_POSTS)
            cut_at = time.monotonic() + chance.uniform(0, 10)
            guest.wait_until("the cut", lambda: time.monotonic() >= cut_at)
        finally:
            guest.cut_power()
    for sender in senders:
        sender.result()
    return Promised(plays, guest.posts)


def count_lost(guest: Guest, promised: Promised, label: str) -> tuple[int, int]:
    """The guest has flushed its spool by now, so the server must hold the posts too."""
    stored = {(play["id"], play["title"]) for play in Phone(guest.port, guest.token, timeout=300).stored_plays()}
    plays, posts = len(promised.plays.items() - stored), len(promised.posts.items() - stored)
    print(f"{label}: lost {plays:,} of {len(promised.plays):,} plays and {posts:,} of {len(promised.posts):,} posts")
    sys.stdout.flush()
    return plays, posts


def check(machine: Machine, cuts: int, chance: random.Random) -> None:
    so_far = Promised()
    # Each boot checks all the cuts before it, and ends in the next. The last of these ends in the control.
    for done in range(cuts + 1):
        with machine.boot(with_fsync=done < cuts) as guest:
            if done and any(count_lost(guest, so_far, f"Up to cut {done}")):
                sys.exit(f"FAILED: a power cut lost what was acknowledged; see {machine.log}")
            latest = load_and_cut(guest, chance)
        so_far.plays |= latest.plays
        so_far.posts |= latest.posts

    with machine.boot(with_fsync=True) as guest:
        if not all(count_lost(guest, latest, "The control, without fsync")):
            sys.exit("FAILED: the control must lose both plays and posts, or the cuts prove nothing")
    print("Passed")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tests.power_cut", description=__doc__)
    parser.add_argument("--binary", type=Path, default=TARGET / "debug/spinslip", help="default: the debug build")
    parser.add_argument("--cuts", type=int, default=8, help="how many, besides the control (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="fixes the batches and delays (default: %(default)s)")
    options = parser.parse_args()
    if options.cuts < 1:
        parser.error("--cuts must be at least 1")
    if not options.binary.is_file():
        parser.error(f"there is no {options.binary}; run `cargo build`, or give --binary")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = TARGET / "power_cut"
    unpack_packages(folder / "tools")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        machine = Machine(folder / "tools", options.binary.resolve(), Path(scratch), folder / "console.log")
        check(machine, options.cuts, random.Random(options.seed))


main()
