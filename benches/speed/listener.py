"""What a listener does, here and in Maloja: importing a history, and opening its charts and an artist."""

import json
import sys
from functools import partial
from itertools import count
from urllib.parse import urlencode, urlsplit

from history import write_lastfm_rows
from pages import Browser, view_milliseconds
from peers import MALOJA_PLAYS, MALOJA_VERSION, Maloja
from processes import timed
from report import Report
from rig import Rig


def listener(rig: Rig, report: Report) -> None:
    history, folders = rig.scratch / "lastfm.csv", (rig.scratch / f"maloja{n}" for n in count())
    if rig.history:
        history.write_bytes(rig.history.read_bytes())
    else:
        write_lastfm_rows(history, MALOJA_PLAYS)
    plays = len(history.read_bytes().splitlines())
    beside, malojas = f"Maloja {MALOJA_VERSION}", list[Maloja]()

    def check(stored: int) -> None:
        # Each drops some repeats of its own choosing.
        if stored < 0.95 * plays:
            sys.exit(f"only {stored} of {plays} plays were imported")

    def ours() -> float:
        with rig.copy_of("template0") as database:
            rig.spinslip(database, "account", "list")
            seconds = timed(partial(rig.spinslip, database, "import", history))
            check(rig.count(database, "spinslip.plays"))
            return seconds

    def theirs() -> float:
        malojas.append(Maloja(next(folders)))
        seconds = timed(partial(malojas[-1].load, history))
        check(malojas[-1].stored())
        return seconds

    report.compare(f"Importing a history of {plays:,} plays", "s", ours, beside, theirs)

    with rig.server("template0") as server, malojas[-1].running():
        rig.spinslip(server.database, "import", history)
        browser, maloja = Browser(rig, server), urlsplit(malojas[-1].url).netloc
        top_artist = json.loads(server.get("/v1/top/artists"))["top"][0]["name"]
        for work, our_page, their_page in (
            ("Its home page", "/admin/home", "/"),
            ("Its artists by rank", "/admin/ranking?kind=artists", "/charts_artists"),
            ("Its tracks by rank", "/admin/ranking?kind=tracks", "/charts_tracks"),
            ("Its top artist's page", "/admin/artist?id={artists}", f"/artist?{urlencode({'artist': top_artist})}"),
        ):
            their_view = partial(view_milliseconds, maloja, their_page, {})
            report.compare(work, "ms", partial(browser.milliseconds, our_page), beside, their_view)
