"""The Connect Apple Music page in Chromium, against stand-ins for MusicKit and for Apple's API."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import sign_in
from destinations import until
from playwright.sync_api import expect

MUSICKIT_URL = "https://js-cdn.music.apple.com/musickit/v3/musickit.js"

# As the real one does, it signs in through a window of Apple's, and then keeps the token in the browser.
MUSICKIT = """
let instance;
const STORED = "music.team000001.media-user-token";
window.MusicKit = {
  async configure({ developerToken }) {
    const authorize = () => new Promise((resolve, reject) => {
      if (localStorage[STORED]) return resolve(localStorage[STORED]);
      addEventListener("message", ({ data }) => data ? resolve(localStorage[STORED] = data) : reject(), { once: true });
      open(`https://authorize.music.apple.com/woa?token=${developerToken}`);
    });
    instance = { authorize };
  },
  getInstance: () => instance,
};
document.dispatchEvent(new Event("musickitloaded"));
"""

# It refuses a site that hides its referrer.
APPLES_WINDOW = """<!doctype html><title>Sign in</title>
<button onclick="opener.postMessage(document.referrer && '{token}', '*')">Allow</button>
<button onclick="opener.postMessage('', '*')">Cancel</button>"""


class Apple(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.headers["Music-User-Token"] == self.server.user_token
        songs = [{"id": it, "attributes": {"name": it, "artistName": "Ana"}} for it in self.server.recent]
        self.send_response(200 if is_known and self.headers["Authorization"].count(".") == 2 else 403)
        self.end_headers()
        self.wfile.write(json.dumps({"data": songs}).encode())


@pytest.fixture
def apple():
    with ThreadingHTTPServer(("127.0.0.1", 0), Apple) as apple:
        apple.user_token, apple.recent = "the-first-user-token", ["From before"]
        threading.Thread(target=apple.serve_forever, daemon=True).start()
        yield apple
        apple.shutdown()


def test_an_iphones_plays_reach_the_card_and_go_on_after_a_new_sign_in(server, browser, apple, tmp_path):
    key = tmp_path / "AuthKey_KEY0000001.p8"
    subprocess.check_call(
        ["openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", key]
    )
    outside, is_blocked = [], True

    def stand_in(route):
        """Nothing leaves this machine."""
        outside.append(route.request.url.split("?")[0])
        if route.request.url == MUSICKIT_URL and not is_blocked:
            return route.fulfill(content_type="text/javascript", body=MUSICKIT)
        if route.request.url.startswith("https://authorize.music.apple.com/"):
            return route.fulfill(content_type="text/html", body=APPLES_WINDOW.format(token=apple.user_token))
        return route.abort()

    def answer_apple(button):
        with page.expect_popup() as window:
            page.get_by_role("button", name="Sign in with Apple Music").tap()
        window.value.get_by_role("button", name=button).tap()

    def on_the_card(titles):
        server.run(
            "connection", "retry", json.loads(server.run("connection", "list", "--json"))["connections"][0]["id"]
        )
        until("the card shows them", lambda: [it["title"] for it in server.request("/now.json")["plays"]] == titles)

    with browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True) as phone:
        phone.route(lambda url: not url.startswith(server.url), stand_in)
        page = sign_in(phone, server)
        page.goto(f"{server.url}/admin/iphone")
        page.get_by_role("link", name="Connect Apple Music").tap()
        expect(page.get_by_text("costs $99 a year")).to_be_visible()
        page.get_by_label("Team ID").fill("TEAM000001")
        page.get_by_label("Key ID").fill("KEY0000001")
        page.get_by_label("The .p8 file").set_input_files(key)
        expect(page.get_by_label("The file’s text")).to_have_value(key.read_text())
        page.get_by_text("Another server than Apple’s").tap()
        page.get_by_label("Its address").fill(f"http://127.0.0.1:{apple.server_port}")
        assert outside == []

        page.get_by_role("button", name="Continue").tap()
        expect(page.get_by_role("status")).to_contain_text("content blocker")
        assert key.read_text().splitlines()[1] not in page.content()
        is_blocked = False
        page.reload()
        answer_apple("Cancel")
        expect(page.get_by_role("status")).to_contain_text("Apple did not sign you in")
        answer_apple("Allow")
        expect(page.get_by_role("status")).to_contain_text("is connected")
        assert page.evaluate("localStorage.length") == 0
        apple.recent.insert(0, "Low Tide")
        on_the_card(["Low Tide"])

        apple.user_token = "the-second-user-token"
        apple.recent.insert(0, "First Light")
        on_the_card(["Low Tide"])
        until("it needs a sign-in", lambda: "sign in again" in server.run("health", "list"))
        page.goto(f"{server.url}/admin/home")
        page.get_by_role("link", name="Have a look").tap()
        page.get_by_role("link", name="Sign in again").tap()
        page.get_by_role("button", name="Continue").tap()
        answer_apple("Allow")
        expect(page.get_by_role("status")).to_contain_text("signed in again")
        on_the_card(["First Light", "Low Tide"])
        assert set(outside) == {MUSICKIT_URL, "https://authorize.music.apple.com/woa"}
