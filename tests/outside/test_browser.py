"""The card and the owner's pages, in headless Chromium."""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

HARD_TITLES = [
    "W" * 200,
    "音楽" * 30,
    "שלום עולם " * 20,
    "a" + "👩‍👩‍👧" * 40,
    "Шум и ярость " * 9,
    "<script>document.title='ran'</script> R&B R&amp;B ]]>",
]


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in CHROMIUM"
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def context(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    errors, hosts = [], set()
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: hosts.add(request.url.split("/")[2].split(":")[0]))
    yield context
    context.close()
    assert errors == []
    assert hosts <= {"127.0.0.1", "localhost"}


@pytest.fixture
def visit_site(context, tmp_path):
    """Opens the given HTML as a page of somebody's site, which is not the server's."""
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=site.serve_forever, daemon=True).start()

    def visit(html):
        (tmp_path / "index.html").write_text(f"<!doctype html><meta charset=utf-8>{html}")
        page = context.new_page()
        page.goto(f"http://localhost:{site.server_port}/")
        return page

    yield visit
    site.shutdown()


def sign_in(context, server):
    page = context.new_page()
    page.goto(server.run("admin-link"))
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Your card")).to_be_visible()
    return page


def test_an_owner_picks_a_look_pastes_one_line_and_sees_the_next_play(server, context, visit_site):
    pages = sign_in(context, server)
    pages.get_by_label("Midnight").check()
    pages.get_by_label("Rows").fill("3")
    expect(pages.get_by_label("Script snippet")).to_contain_text('theme="midnight" limit="3"')
    expect(pages.frame_locator("iframe").locator(".card")).to_have_css("background-color", "rgb(13, 21, 48)")
    pages.get_by_role("button", name="Copy").first.click()
    expect(pages.get_by_role("button", name="Copied")).to_be_visible()
    line = pages.evaluate("navigator.clipboard.readText()")
    iframe = pages.get_by_label("Iframe snippet").inner_text()
    image_url = re.fullmatch(r"!\[.*\]\((.*)\)", pages.get_by_label("Markdown snippet").inner_text())[1]

    site = visit_site(f"<style>body {{ font-family: Georgia; --spinslip-text: #ff0 }}</style>{line}")
    card = site.locator("spinslip-card")
    expect(card).to_contain_text("Nothing played yet")
    for title in ["One", "Two", "Three", "Four"]:
        server.play(title)
        expect(card.locator(".title").first).to_have_text(title)
    expect(card.locator(".title")).to_have_text(["Four", "Three", "Two"])
    expect(card.locator(".title").first).to_have_css("font-family", "Georgia")
    expect(card.locator(".title").first).to_have_css("color", "rgb(255, 255, 0)")
    height = card.bounding_box()["height"]

    site = visit_site(f'{iframe}<img src="{image_url}">')
    assert site.frame_locator("iframe").locator(".card").bounding_box()["height"] == height
    assert site.locator("iframe").bounding_box()["height"] == height
    assert site.locator("img").evaluate("image => image.naturalHeight") == height


def test_many_cards_share_a_page_with_a_strict_policy(server, visit_site):
    policy = f"default-src 'none'; script-src {server.url}; connect-src {server.url}; img-src {server.url}"
    site = visit_site(
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><script src="{server.url}/card.js"></script>'
        + '<spinslip-card layout="line" theme="dark"></spinslip-card>' * 10
    )
    expect(site.locator(".title")).to_have_count(10)
    playing = {"track_metadata": {"artist_name": "Salt", "track_name": "Low Tide"}}
    server.request("/1/submit-listens", {"listen_type": "playing_now", "payload": [playing]})
    expect(site.get_by_text("Now playing")).to_have_count(10)
    expect(site.locator(".card").last).to_have_css("background-color", "rgb(24, 23, 28)")

    server.process.terminate()
    expect(site.get_by_text("Now playing")).to_have_count(0)


def test_text_stays_text_and_inside_the_card(server, context, visit_site):
    for title in HARD_TITLES:
        server.play(title, artist=title)
    page = context.new_page()
    for width in [240, 420]:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{server.url}/now")
        assert page.locator(".title").all_text_contents() == [title.strip() for title in reversed(HARD_TITLES)]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.title() == "Recently played"

        page.goto(f"{server.url}/now.svg?width={width}")
        overflowing = page.evaluate(
            """[...document.querySelectorAll("text")]
                .filter(text => text.getComputedTextLength() > text.parentNode.width.baseVal.value + 1)
                .map(text => text.textContent)"""
        )
        assert page.locator("text").count() > len(HARD_TITLES)
        assert overflowing == []

    element = f'<script src="{server.url}/card.js"></script><spinslip-card></spinslip-card>'
    site = visit_site(f'<div style="display: grid; width: 300px"><div>{element}</div></div>')
    assert site.locator(".card").bounding_box()["width"] == 300


def test_the_default_theme_follows_the_visitor(server, context):
    page = context.new_page()
    page.goto(f"{server.url}/now")
    for scheme, background in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(24, 23, 28)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".card")).to_have_css("background-color", background)


def test_every_page_fits_a_phone_and_none_shows_in_a_frame(server, context, visit_site):
    for title in HARD_TITLES:
        server.play(title, artist=title)
    page = sign_in(context, server)
    page.set_viewport_size({"width": 360, "height": 740})
    for name in page.locator("nav a").all_inner_texts():
        page.get_by_role("link", name=name, exact=True).first.click()
        expect(page.locator("nav [aria-current]")).to_have_text(name)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name

    page.get_by_role("link", name="History").click()
    page.get_by_text("Delete", exact=True).first.click()
    page.get_by_role("button", name="Yes, delete").click()
    expect(page.locator(".rows > li")).to_have_count(len(HARD_TITLES) - 1)

    site = visit_site(f'<iframe src="{server.url}/admin/sign-in"></iframe>')
    assert site.frames[1].url.startswith("chrome-error:")
