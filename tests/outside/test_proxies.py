"""The files in packaging/, in the real nginx and Caddy. No answer of a proxy's own may cost a phone its batch."""

import json
import random
import re
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPMessage, HTTPResponse
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from conftest import BINARY
from phone import invent_plays
from proxies import HOST, UPSTREAM, running

PACKAGING = Path(__file__).parents[2] / "packaging"
SHIPPED = {"nginx": (PACKAGING / "nginx.conf").read_text(), "caddy": (PACKAGING / "Caddyfile").read_text()}
NAIVE = {
    "nginx": f"""
        server {{
            listen 80;
            listen 443 ssl;
            ssl_certificate /etc/letsencrypt/live/{HOST}/fullchain.pem;
            ssl_certificate_key /etc/letsencrypt/live/{HOST}/privkey.pem;
            location /v1/ {{ proxy_pass http://{UPSTREAM}; }}
        }}""",
    "caddy": f"{HOST}, http://{HOST} {{\n reverse_proxy /v1/* {UPSTREAM}\n}}",
}
CHANCE = random.Random(1)

both = pytest.mark.parametrize("program", SHIPPED)


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes


@contextmanager
def exchange(proxy, path, body=None, headers=None, port=None):
    """Writes the request itself, since a library would mend or refuse the broken ones."""
    headers = {"Host": HOST, "Content-Length": len(body or b"")} | (headers or {})
    lines = [f"{'GET' if body is None else 'POST'} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items())]
    with proxy.connect(port) as connection, HTTPResponse(connection) as reply:
        # A refusal can come before the body has all been sent.
        with suppress(OSError):
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + (body or b""))
        reply.begin()
        yield reply


def ask(*arguments, **options):
    with exchange(*arguments, **options) as reply:
        try:
            body = reply.read()
        except ConnectionResetError:
            # Some refusals end in a reset, but a phone acts on the status alone.
            body = b""
        return Reply(reply.status, reply.headers, body)


def send_batch(proxy, token, path="/v1/ingest", headers=None, port=None, padding=0):
    body = json.dumps({"plays": invent_plays(3, CHANCE)}).encode() + b" " * padding
    return ask(proxy, path, body, {"X-Ingest-Token": token} | (headers or {}), port)


# Each way to send a good batch that a proxy might answer by itself.
MISHAPS = {
    "unrouted path": lambda proxy, token: send_batch(proxy, token, "/ingest"),
    "unrouted host": lambda proxy, token: send_batch(proxy, token, headers={"Host": "other.example.com"}),
    "http to the https port": lambda proxy, token: send_batch(proxy, token, port=proxy.https_port),
    "space in the url": lambda proxy, token: send_batch(proxy, token, "/v1/ingest /"),
    "stray percent in the url": lambda proxy, token: send_batch(proxy, token, "/v1/ingest%"),
    "control character in the token": lambda proxy, token: send_batch(proxy, token + "\x01"),
    "huge header": lambda proxy, token: send_batch(proxy, token, headers={"Cookie": "a" * 10_000}),
    "batch of 3 MB": lambda proxy, token: send_batch(proxy, token, padding=3_000_000),
    "port 80": lambda proxy, token: send_batch(proxy, token, port=proxy.http_port),
    "port 80, unrouted host": lambda proxy, token: send_batch(
        proxy, token, headers={"Host": "other.example.com"}, port=proxy.http_port
    ),
    "port 80, stray percent": lambda proxy, token: send_batch(proxy, token, "/v1/ingest%", port=proxy.http_port),
}
# Go's HTTP server refuses these before Caddy sees them. docs/deploying.md says so.
BEYOND_CADDY = [
    "space in the url",
    "stray percent in the url",
    "control character in the token",
    "port 80, stray percent",
]


def count_stored(server):
    return len(server.request("/v1/plays?limit=1000")["plays"])


def losses(proxy, server):
    """Gives the status of each mishap after which neither the phone nor the server has the batch."""
    lost = {}
    for name, send in MISHAPS.items():
        before = count_stored(server)
        reply = send(proxy, server.token)
        # A 308 keeps the method and the body, so what counts is the answer at its target.
        if reply.status == 308:
            target = urlsplit(reply.headers["Location"])
            assert target.scheme == "https"
            reply = send_batch(proxy, server.token, target.path, {"Host": target.netloc})
        is_kept = reply.status in (401, 429) or reply.status >= 500
        if not is_kept and count_stored(server) != before + 3:
            lost[name] = reply.status
    return lost


@pytest.fixture
def start(program):
    with ExitStack() as cleanup:

        def start(sites, url):
            # Under /tmp, which nginx's workers can reach when the tests run as root.
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="spinslip-test-", dir="/tmp")))
            folder.chmod(0o755)
            return cleanup.enter_context(running(program, sites[program], folder, url.removeprefix("http://")))

        yield start


@pytest.fixture
def proxy(server, start):
    return start(SHIPPED, server.url)


@both
def test_a_batch_is_stored(proxy, server):
    reply = send_batch(proxy, server.token)
    assert (reply.status, json.loads(reply.body)["inserted"], count_stored(server)) == (200, 3, 3)


@both
def test_no_mishap_loses_a_batch_but_those_beyond_caddy(program, proxy, server):
    assert losses(proxy, server) == {"nginx": {}, "caddy": dict.fromkeys(BEYOND_CADDY, 400)}[program]


@both
def test_the_naive_configuration_loses_batches(program, start, server):
    proxy = start(NAIVE, server.url)
    assert send_batch(proxy, server.token).status == 200
    in_both = {"http to the https port": 400, "space in the url": 400, "stray percent in the url": 400}
    in_each = {
        "nginx": {"unrouted path": 404, "batch of 3 MB": 413},
        "caddy": {"unrouted path": 200, "unrouted host": 200, "control character in the token": 400},
    }
    assert losses(proxy, server).items() >= (in_both | in_each[program]).items()


def doctors_findings(server, proxy, url):
    command = [BINARY, "doctor", "--json", "--public-url", url]
    doctor = subprocess.run(
        command, env=server.env | {"SSL_CERT_FILE": proxy.certificate}, capture_output=True, check=False
    )
    findings = json.loads(doctor.stdout)["findings"]
    return [f"{it['status']}: {it['message'].partition(',')[0]}" for it in findings if it["check"] == "proxy"]


@pytest.mark.parametrize("program", ["nginx"])
def test_the_doctor_passes_our_file_and_names_what_the_naive_one_loses(start, proxy, server):
    url = f"https://127.0.0.1:{proxy.https_port}"
    assert doctors_findings(server, proxy, url) == [f"ok: {url} reaches spinslip"]
    naive = start(NAIVE, server.url)
    assert doctors_findings(server, naive, f"https://127.0.0.1:{naive.https_port}") == [
        "problem: A batch of 4 MB gets a 413",
        "problem: A batch to a mistyped path gets a 404",
        "warning: A batch with a stray % in its URL gets a 400",
        "warning: A batch by http:// to the HTTPS port gets a 400",
    ]


@pytest.mark.parametrize("program", ["caddy"])
def test_the_doctor_notices_caddys_empty_200(start, server):
    naive = start({"caddy": NAIVE["caddy"].replace(f"http://{HOST}", "http://127.0.0.1")}, server.url)
    assert doctors_findings(server, naive, f"http://127.0.0.1:{naive.http_port}") == [
        "problem: A batch to a mistyped path gets a 200",
        "warning: A batch with a stray % in its URL gets a 400",
    ]


@both
def test_every_client_is_told_to_retry_while_the_server_is_down(start):
    # A port that is bound but not listening refuses connections, and nobody else can take it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = start(SHIPPED, f"127.0.0.1:{closed.getsockname()[1]}")
        batches = [send_batch(proxy, "any", path) for path in ["/v1/ingest", "/now"]]
        cards = [ask(proxy, path) for path in ["/now", "/u/me/top?kind=albums"]]
    for reply in batches:
        assert (reply.status, json.loads(reply.body)["code"], reply.headers["Retry-After"]) == (503, 503, "60")
    for reply in cards:
        assert (reply.status, reply.headers.get_content_type(), reply.headers["Refresh"]) == (503, "text/html", "5")


@both
def test_port_80_redirects_only_browsers(proxy, server):
    page = ask(proxy, "/now?limit=3", port=proxy.http_port)
    assert (page.status, page.headers["Location"]) == (301, f"https://{HOST}/now?limit=3")
    batch = send_batch(proxy, server.token, "/now", port=proxy.http_port)
    assert (batch.status, json.loads(batch.body)["code"]) == (503, 503)


@both
def test_the_servers_own_refusals_pass(proxy, server):
    bad = ask(proxy, "/v1/ingest", b'{"plays":[{}]}', {"X-Ingest-Token": server.token})
    assert bad.status == 400
    assert "plays[0]" in json.loads(bad.body)["error"]
    large = send_batch(proxy, server.token, padding=4 << 20)
    assert large.status == 413
    assert "4 MiB" in json.loads(large.body)["error"]


@both
def test_a_listenbrainz_body_of_8_mb_is_stored(proxy, server):
    def listen(n):
        metadata = {"artist_name": "Ana", "track_name": f"Tide {n}", "additional_info": {"note": "a" * 8000}}
        return {"listened_at": 1_700_000_000 + 300 * n, "track_metadata": metadata}

    body = json.dumps({"listen_type": "import", "payload": [listen(n) for n in range(1000)]}).encode()
    reply = ask(proxy, "/1/submit-listens", body, {"Authorization": f"Token {server.token}"})
    assert (reply.status, count_stored(server)) == (200, 1000)


@both
def test_an_upload_of_20_mb_is_imported(proxy, server):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    signed_in = ask(proxy, "/admin/sign-in", f"admin_token={server.run('admin-token')}".encode(), form)
    # The server has learnt from the proxy that the browser speaks HTTPS.
    assert "Secure" in signed_in.headers["Set-Cookie"]
    cookie = {"Cookie": signed_in.headers["Set-Cookie"].partition(";")[0]}
    form_key = re.search(r'name="form_key" value="(.*?)"', ask(proxy, "/admin/transfer", None, cookie).body.decode())[1]

    rows = "".join(f"Ana,Tide {n},{1_700_000_000 + 300 * n},{'a' * 40_000}\n" for n in range(500))
    body = (
        f'--edge\r\nContent-Disposition: form-data; name="form_key"\r\n\r\n{form_key}\r\n'
        '--edge\r\nContent-Disposition: form-data; name="file"; filename="plays.csv"\r\n\r\n'
        f"artist,title,time,note\n{rows}\r\n--edge--\r\n"
    )
    reply = ask(proxy, "/admin/upload", body.encode(), cookie | {"Content-Type": "multipart/form-data; boundary=edge"})
    assert (reply.status, count_stored(server)) == (303, 500)


@both
def test_the_event_stream_is_not_buffered(proxy, server):
    with exchange(proxy, "/now.events", headers={"Accept-Encoding": "gzip"}) as stream:
        # The stream never ends, so a proxy that buffered it would send nothing, and the read would fail.
        events = (json.loads(line.removeprefix(b"data:")) for line in stream if line.startswith(b"data:"))
        assert next(events)["plays"] == []
        server.play("Low Tide")
        assert next(events)["plays"][0]["title"] == "Low Tide"


@pytest.mark.parametrize("program", ["caddy"])
def test_a_batch_is_stored_over_http_2(proxy, server):
    route = ("--noproxy", "*", "--connect-to", f"::127.0.0.1:{proxy.https_port}", "--cacert", proxy.certificate)
    batch = ("-H", f"X-Ingest-Token: {server.token}", "-d", json.dumps({"plays": invent_plays(3, CHANCE)}))
    report = ("-sS", "-m", "60", "-o", "/dev/null", "-w", "%{http_version} %{http_code}")
    answer = subprocess.check_output(["curl", "--http2", *route, *batch, *report, f"https://{HOST}/v1/ingest"])
    assert (answer, count_stored(server)) == (b"2 200", 3)
