"""What each page costs with the whole history, beside the same page with a tenth of it."""

import json
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from counting import play_one
from history import ENDS_AT
from processes import peak_megabytes, timed
from report import Report
from rig import Rig, Server

VIEWS_IN_A_TURN = 7

LAST_DAY = datetime.fromtimestamp(ENDS_AT, UTC)
EARLIER = LAST_DAY - timedelta(days=100)

# Both histories hold these periods whole. The names in braces stand for the most played one's id.
PAGES = {
    "Home": "/admin/home",
    "Charts of all time": "/admin/charts",
    "Charts of a month": f"/admin/charts?period={EARLIER:%Y-%m}",
    "Charts of 300 days": f"/admin/charts?from={LAST_DAY - timedelta(days=300):%F}",
    "All tracks by rank, page 20": "/admin/ranking?kind=tracks&page=20",
    "The top artist": "/admin/artist?id={artists}",
    "The top album": "/admin/album?id={albums}",
    "The top track": "/admin/track?id={tracks}",
    "A rare track": "/admin/track?id={rare}",
    "The year in review": "/admin/review",
    "History": "/admin/history",
    "History, from a day": f"/admin/history?date={EARLIER:%F}",
    "History of the top artist": "/admin/history?artist={artists}",
    "History of a sender": "/admin/history?sender=listenbrainz_export",
    "Suggestions, once found": "/admin/suggestions",
    "Import and export": "/admin/transfer",
    "A visitor's charts of all time": "/u/me/charts",
    "A visitor's view of the top artist": "/u/me/artist?id={artists}",
    "A search that few names match": "/admin/history?search=of+4999",
    "A search that every name matches": "/admin/history?search=track",
    "A search that nothing matches": "/admin/history?search=silence",
}


class Browser:
    def __init__(self, rig: Rig, server: Server) -> None:
        rig.spinslip(server.database, "account", "set", "me", "--public-charts")
        # A listen of today, which visitors may not see, keeps them off the plain totals of all time.
        play_one(server)
        self.address = urlsplit(server.url).netloc
        connection = HTTPConnection(self.address)
        connection.request("POST", "/admin/sign-in", f"admin_token={rig.spinslip(server.database, 'admin-token')}")
        self.cookie = connection.getresponse().headers["Set-Cookie"].partition(";")[0]
        tops = {kind: f"{kind}?" for kind in ("artists", "albums", "tracks")}
        tops["rare"] = f"tracks?offset={json.loads(server.get('/v1/summary'))['tracks'] - 1}"
        self.ids = {name: json.loads(server.get(f"/v1/top/{top}"))["top"][0]["id"] for name, top in tops.items()}

    def milliseconds(self, path: str) -> float:
        return view_milliseconds(self.address, path.format(**self.ids), {"Cookie": self.cookie})


def view_milliseconds(address: str, path: str, headers: dict[str, str]) -> float:
    connection = HTTPConnection(address)

    def view() -> None:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        if not reply.read() or reply.status != 200:
            sys.exit(f"{path} gave {reply.status}")

    return 1000 * median(timed(view) for _ in range(VIEWS_IN_A_TURN))


def pages(rig: Rig, report: Report) -> None:
    with rig.server("full") as full, rig.server("tenth") as tenth:
        browsers = Browser(rig, full), Browser(rig, tenth)
        for work, path in PAGES.items():
            ours, smaller = (partial(browser.milliseconds, path) for browser in browsers)
            report.compare(work, "ms", ours, f"itself at {rig.plays // 10:,} plays", smaller)
        report.at_most("Memory, serving pages", "MB", [peak_megabytes(full.pid)])
