#!/usr/bin/env python3
"""Has a release of spinslip write the files that tests/it/upgrade.rs opens with later ones.

    tests/it/releases/make.py BINARY tests/it/releases/COMMIT

It needs psql and pg_dump. Use PostgreSQL 15, so that every supported version can load the dump.
All plays are invented, and the secrets open nothing but this database. Once committed, a release's
folder stands for what its users have on disk, so it is never edited or made again.
"""

import argparse
import base64
import hashlib
import hmac
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

FAR_FUTURE = "2999-01-01T00:00:00Z"
JANUARY_2024 = 1_704_067_200
DAY = 86_400
ME = "/admin/v1/accounts/me"
DID = "did:plc:inventedinventedinvented"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)

LASTFM_CSV = """\
uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid
"1677672000","01 Mar 2023, 12:00","The Velmor Kites","","Salt Almanac","","Paper Harbour",""
"1677672300","01 Mar 2023, 12:05","The Velmor Kites","","Salt Almanac","","In Both Files",""
"1677758400","02 Mar 2023, 12:00","Tessel-9","","","","Deleted Import",""
"""


def streamed(title, ended_at):
    return {
        "ts": ended_at,
        "ms_played": 200_000,
        "master_metadata_track_name": title,
        "master_metadata_album_artist_name": "The Velmor Kites",
        "master_metadata_album_album_name": "Salt Almanac",
        "spotify_track_uri": f"spotify:track:{title.replace(' ', '').zfill(22)}",
    }


def play(number, title, seen_at, **more):
    return {"id": str(uuid.UUID(int=number)), "title": title, "artist": "The Harbour Lights", "seen_at": seen_at} | more


def stat(number, title, **more):
    return {"track_id": f"i.{number}", "title": title, "artist": "The Harbour Lights", "play_count": number} | more


def listens(*titles_and_times, artist="Ånna Drevsjø", **info):
    metadata = {"artist_name": artist, "release_name": "Tidlig", "additional_info": info}
    payload = [
        {"listened_at": JANUARY_2024 + offset, "track_metadata": metadata | {"track_name": title}}
        for title, offset in titles_and_times
    ]
    return {"listen_type": "import", "payload": payload}


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def eventually(probe):
    for _ in range(600):
        if found := probe():
            return found
        time.sleep(0.1)
    raise TimeoutError


class StandIn(BaseHTTPRequestHandler):
    """An artwork host, a PDS, and a server that answers a batch as it is told to."""

    def do_GET(self):
        self.reply(200, PIXEL if self.path == "/cover.png" else {"account": "me"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.endswith("createSession"):
            self.reply(200, {"did": DID, "accessJwt": "invented-access", "refreshJwt": "invented-refresh"})
        elif self.path.endswith("createRecord"):
            self.server.records.append(body)
            self.reply(200, {"uri": f"at://{DID}/{body['collection']}/{body['rkey']}", "cid": "bafy"})
        elif self.server.status == 200:
            self.server.plays += body["plays"]
            self.reply(200, {"inserted": len(body["plays"]), "duplicates": 0, "song_stats": 0, "summary": ""})
        else:
            self.reply(self.server.status, {"error": "not now"})

    def reply(self, status, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Release:
    def __init__(self, binary, data_dir):
        self.binary = binary
        self.data_dir = data_dir
        self.environment = {"PATH": os.environ["PATH"], "SPINSLIP_DATA_DIR": data_dir, "PGTZ": "UTC"}
        self.secrets = {}
        self.url = None

    def run(self, *arguments, **options):
        return self.execute([self.binary, *arguments], **options)

    def postgres(self, program, *arguments):
        return self.execute([program, "-h", f"{self.data_dir}/postgres", "-U", "spinslip", *arguments, "postgres"])

    def sql(self, query):
        return self.postgres("psql", "-XAtc", query).strip()

    def execute(self, command, stdin="", status=0, cwd=None):
        done = subprocess.run(
            command, env=self.environment, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", check=False
        )
        assert done.returncode == status, done
        return done.stdout

    @contextmanager
    def serving(self, *flags):
        with tempfile.NamedTemporaryFile() as log:
            command = [self.binary, "serve", "--listen=127.0.0.1:0", *flags]
            server = subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL, stderr=log)

            def address():
                lines = Path(log.name).read_text().splitlines()
                assert server.poll() is None, lines
                return next((json.loads(line)["address"] for line in lines if '"address"' in line), None)

            try:
                self.url = f"http://{eventually(address)}"
                yield
            finally:
                server.terminate()
                server.wait()

    def request(self, who, path, body=None, method=None, status=200):
        """Sends text as a form and any other body as JSON. Returns the reply's headers and bytes."""
        headers = (
            {"authorization": f"{'Token' if path.startswith('/1/') else 'Bearer'} {self.secrets[who]}"} if who else {}
        )
        if body is not None:
            is_form = isinstance(body, str)
            headers["content-type"] = "application/x-www-form-urlencoded" if is_form else "application/json"
            body = (body if is_form else json.dumps(body, ensure_ascii=False)).encode()
        opener = build_opener(ProxyHandler({}))
        # The sign-in's cookie comes with a redirect.
        opener.handle_error["http"].pop(303)
        try:
            reply = opener.open(Request(self.url + path, body, headers, method=method))
        except HTTPError as error:
            reply = error
        content = reply.read()
        assert reply.status == status, (path, reply.status, content)
        return reply.headers, content

    def call(self, *arguments, **options):
        return json.loads(self.request(*arguments, **options)[1] or "null")


def make_accounts(release):
    def encode(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    def create(name, *flags):
        token = json.loads(release.run("token", "create", "--json", *flags))
        release.secrets[name] = token["token"]
        return token["id"]

    # The release's own admin tokens last an hour, so this one is signed here with its secret.
    release.run("admin-token")
    key = release.sql("SELECT jwt_secret FROM spinslip.installation").encode()
    signed = encode(b'{"alg":"HS256","typ":"JWT"}') + "." + encode(b'{"role":"spinslip_admin","exp":32472144000}')
    release.secrets["admin"] = signed + "." + encode(hmac.digest(key, signed.encode(), "sha256"))

    release.run("account", "set", "me", "--time-zone=Europe/Oslo")
    release.run("account", "create", "side-b", "--private", "--public-history", "--time-zone=Asia/Kathmandu")
    rotated = create("rotated", "--label=phone")
    create("legacy", "--label=old player", "--legacy-auth")
    create("side-b", "--label=laptop", "--account=side-b")
    release.run("token", "revoke", create("revoked", "--label=lost"))
    release.secrets["successor"] = release.run("token", "rotate", rotated, "--grace-seconds=3600").strip()
    for name in ["legacy", "successor"]:
        form = urlencode({"method": "auth.getMobileSession", "username": "me", "password": release.secrets[name]})
        release.secrets[f"{name} session key"] = release.call(None, "/2.0/?format=json", form)["session"]["key"]

    spent, release.secrets["owner link"] = (release.run("admin-link").strip().split("link=")[1] for _ in range(2))
    headers, _ = release.request(None, "/admin/sign-in", urlencode({"link": spent}), status=303)
    release.secrets["owner cookie"] = headers["set-cookie"].split(";")[0]


def import_files(release, folder):
    folder.mkdir()
    (folder / "lastfm.csv").write_text(LASTFM_CSV)
    spotify = [streamed("In Both Files", "2023-03-01T12:08:25Z"), streamed("Only Streamed", "2023-03-03T09:00:00Z")]
    write_json(folder / "spotify.json", spotify)
    # A restore is the only import that brings song stats and deletions.
    restored = [
        {"account": "elsewhere", "exported_at": "2024-06-01T00:00:00Z", "spinslip_export": 1},
        {"type": "play", "source": "koito"} | play(30, "Restored", "2022-05-01T08:00:00Z"),
        {"type": "song_stat"} | stat(30, "Restored"),
        {"type": "deletion", "id": str(uuid.UUID(int=31)), "seen_at": "2022-05-02T08:00:00Z", "source": "ingest"},
        {"records": 3, "type": "end"},
    ]
    (folder / "side-b.jsonl").write_text("".join(json.dumps(record) + "\n" for record in restored))

    imports = {}
    for name, account in [("lastfm.csv", "me"), ("spotify.json", "me"), ("side-b.jsonl", "side-b")]:
        report = json.loads(release.run("import", "--json", "--account", account, name, cwd=folder))
        imports[name] = {"account": account, "id": report["files"][0]["import_id"]}
    return imports


def send_plays(release, cover):
    """Returns the requests, for a later release to be sent again."""
    whole = {
        "album": "Salt",
        "track_id": "i.1",
        "duration_ms": 201_000,
        "artwork_url": cover,
        "url": "https://example.com/low-tide",
        "isrc": "ZZAAA2400001",
    }
    plays = [
        play(1, "Low Tide", "2024-01-01T10:00:00.123456Z", **whole),
        play(2, "Twins", "2024-01-01T11:00:00Z"),
        play(3, "Twins", "2024-01-01T11:00:00.030Z"),
        play(4, "Twins", "2024-01-01T23:59:59.990Z"),
        play(5, "Twins", "2024-01-02T00:00:00.020Z"),
        play(6, "Deleted Twins", "2024-01-02T12:00:00Z"),
        play(7, "Deleted Twins", "2024-01-02T12:00:00.030Z"),
        play(8, "LOW TIDE", "2024-01-02T13:00:00Z", artist="THE HARBOUR LIGHTS", album="SALT"),
        play(9, "Low Tide", "2024-01-02T14:00:00Z", **whole),
        play(10, '雨のち電車 "It\'s" <b> \\ 🌊', "2024-01-02T15:00:00Z", artist="灯台ネズミ", url="musicKit://1"),
    ]
    stats = [stat(1, "Low Tide", album="Salt", last_played_at="2024-01-02T14:00:00Z"), stat(2, "Twins")]
    info = {"duration_ms": 237_000, "isrc": "ZZAAA2400002", "origin_url": "https://example.com/tidlig"}
    scrobble = {
        "method": "track.scrobble",
        "sk": release.secrets["legacy session key"],
        "artist": "Tessel-9",
        "track": "Hymn #9",
        "album": "Grid Hymns",
        "duration": 95,
        "timestamp": JANUARY_2024 + 3 * DAY,
    }
    requests = [
        ("rotated", "/v1/ingest", {"plays": plays, "song_stats": stats}),
        ("successor", "/1/submit-listens", listens(("Vinterlykt", 2 * DAY), ("Deleted Listen", 2 * DAY + 600), **info)),
        (None, "/2.0/?format=json", urlencode(scrobble)),
        # The same ids as the first account's, since an id is unique only within one.
        ("side-b", "/v1/ingest", {"plays": [play(1, "Flip", "2024-02-01T00:00:00Z")], "song_stats": [stat(1, "Flip")]}),
    ]
    for request in requests:
        release.call(*request)
    return [{"as": who, "path": path, "body": body} for who, path, body in requests]


def reject_batches(release):
    def newest():
        return release.call("admin", f"{ME}/rejected")["rejected"][0]["id"]

    ids = {}
    for name, number, title in [("replayed", 20, "Replayed"), ("with good plays", 22, "Rescued")]:
        batch = [play(number, title, f"2024-01-{number}T00:00:00Z"), play(number + 1, "", "2024-01-05T00:00:00Z")]
        release.call("successor", "/v1/ingest", {"plays": batch}, status=400)
        ids[name] = newest()
    release.call("successor", "/1/submit-listens", listens(("Radio", 5 * DAY), ("More Radio", 6 * DAY), artist=""))
    return ids | {"of bad listens": newest()}


def make_database(release, folder, cover):
    def delete(title):
        shown = release.call(None, "/now.json?limit=50")["plays"]
        found = next(play for play in shown if play["title"] == title)
        release.call("admin", f"{ME}/plays/{found['id']}", method="DELETE", status=204)
        return found

    make_accounts(release)
    imports = import_files(release, folder / "imports")
    requests = send_plays(release, cover)
    rejected = reject_batches(release)
    deleted = [delete("Deleted Twins"), delete("Deleted Import")]

    # A top list counts every changed day, so the writes after it leave a new day and an old one uncounted.
    release.call("successor", "/v1/top/artists")
    deleted.append(delete("Deleted Listen"))
    release.run("rejected", "replay", rejected["replayed"])

    playing = {
        "track_metadata": {"artist_name": "Tessel-9", "track_name": "Still Playing", "release_name": "Grid Hymns"}
    }
    release.call("successor", "/1/submit-listens", {"listen_type": "playing_now", "payload": [playing]})
    shown = eventually(lambda: [it for it in release.call(None, "/now.json?limit=50")["plays"] if "cover_url" in it])
    jpeg = release.request(None, "/" + shown[0]["cover_url"])[1]
    for table in ["tokens", "now_playing", "owner_passes"]:
        release.sql(f"UPDATE spinslip.{table} SET expires_at = '{FAR_FUTURE}' WHERE expires_at IS NOT NULL")

    dump = release.postgres("pg_dump", "--schema=spinslip", "--inserts", "--no-owner", "--no-acl")
    statements = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
    (folder / "database.sql").write_text("\n".join(statements) + "\n", encoding="utf-8")
    release.run("export", "--output", folder / "export.jsonl")
    return {
        "cover": {"url": cover, "path": shown[0]["cover_url"], "sha256": hashlib.sha256(jpeg).hexdigest()},
        "imports": imports,
        "rejected": rejected,
        "deleted": deleted,
        "requests": requests,
    }


def read_answers(release, rejected):
    history = ["/v1/me", "/v1/plays", "/v1/song_stats", "/v1/top/artists", "/v1/top/albums", "/v1/top/tracks"]
    paths = {
        "successor": [*history, "/1/user/me/listen-count"],
        "side-b": history,
        "visitor": ["/now.json?limit=50", "/1/user/side-b/listen-count"],
        "admin": [
            "/admin/v1/accounts",
            "/admin/v1/accounts/side-b/tokens",
            f"{ME}/tokens",
            f"{ME}/rejected",
            *(f"{ME}/rejected/{batch}" for batch in rejected.values()),
        ],
    }
    replies = {who: {path: release.call(who != "visitor" and who, path) for path in paths[who]} for who in paths}
    # Asking is a use of a token.
    for reply in replies["admin"].values():
        for token in reply.get("tokens", []):
            del token["last_used_at"]
    imports = {
        name: json.loads(release.run("import", "--list", "--json", "--account", name)) for name in ["me", "side-b"]
    }
    return {"replies": replies, "import lists": imports}


def make_state_folder(release, state, stand_in, url):
    def client(*arguments, **options):
        return release.run(*arguments, "--state-dir", state, "--no-drain", **options)

    def post(title, minute, *flags):
        client("post", "--artist=Ånna Drevsjø", "--title", title, f"--at=2024-03-01T00:{minute:02}:00Z", *flags)

    def feed(*titles):
        items = [{"id": title, "attributes": {"name": title, "artistName": "Tessel-9"}} for title in titles]
        return json.dumps({"data": items})

    def queue(spool="*"):
        return sorted(state.glob(f"spools/{spool}/queue/*"))

    def backdate(entries):
        for entry in entries:
            position, _, rest = entry.name.split("_", 2)
            entry.rename(entry.with_name(f"{position}_{JANUARY_2024}_{rest}"))

    # A PDS's entries expire after a day. Backdated, they are past that whenever the tests run.
    client("login", "--profile=pds", "--handle=listener.test", "--pds", url, "--password-stdin", stdin="invented")
    post("Published", 5, "--profile=pds", "--album=Tidlig")
    client("post", "--profile=pds", "--collection=test.example.note", "--record=-", stdin='{"text":"A note"}')
    backdate(queue())

    client("login", "--server", url, "--token-stdin", stdin=release.secrets["rotated"])
    spool = Path(json.loads(client("status", "--json"))["spool"]).name
    post("Failed", 1)
    stand_in.status = 400
    client("flush")
    post("Expired", 2)
    backdate(queue(spool))
    stand_in.status = 503
    post("Dropped", 3)
    client("flush", "--spool-max-age=86400", status=1)
    details = ["--album=Tidlig", "--track-id=i.7", "--duration-ms=237000", "--url=https://example.com/waiting"]
    post("Waiting", 4, *details, "--artwork-url=https://example.com/waiting.jpg", "--spool-max-items=1")

    # This is what a sync leaves that dies between queueing its first play and its second.
    heard = ["Heard 3", "Heard 2", "Heard 1"]
    bookmark = state / "profiles/default/bookmark.json"
    client("sync", "--feed=-", stdin=feed(*heard))
    before = bookmark.read_bytes()
    last_feed = feed("Pending", "Pending And Queued", *heard)
    client("sync", "--feed=-", stdin=last_feed)
    bookmark.rename(bookmark.with_name("pending.json"))
    bookmark.write_bytes(before)
    queue(spool)[-1].unlink()

    folders = sorted(str(path.relative_to(state)) for path in state.rglob("*") if path.is_dir())

    # What the release itself goes on to send from a copy is what a later one must send.
    with tempfile.TemporaryDirectory() as scratch:
        state = shutil.copytree(state, Path(scratch, "state"))
        status = json.loads(client("status", "--json"))
        del status["spool"], status["oldest_age_seconds"], status["signed_in_as"]
        stand_in.status = 200
        client("sync", "--feed=-", stdin=last_feed)
        for profile in ["--profile=default", "--profile=pds"]:
            for command in ["flush", "retry", "flush"]:
                client(command, profile)
    sent = {"plays": stand_in.plays, "records": stand_in.records}
    return {"url": url, "folders": folders, "status": status, "feed": json.loads(last_feed)} | sent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="the release's spinslip")
    parser.add_argument("folder", type=Path, help="where its files go; it must not exist")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir()

    stand_in = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    stand_in.plays, stand_in.records = [], []
    threading.Thread(target=stand_in.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{stand_in.server_port}"

    with tempfile.TemporaryDirectory() as data_dir:
        release = Release(arguments.binary.resolve(), data_dir)
        with release.serving("--cover-hosts", address):
            expected = make_database(release, folder, f"http://{address}/cover.png")
            expected |= read_answers(release, expected["rejected"])
        expected["client"] = make_state_folder(release, folder / "state", stand_in, f"http://{address}")
    write_json(folder / "expected.json", expected)
    write_json(folder / "secrets.json", release.secrets)


if __name__ == "__main__":
    main()
