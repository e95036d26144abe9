"""The card, in headless Chromium."""

import re

from conftest import HARD_TITLES, sign_in
from playwright.sync_api import expect


def test_an_owner_picks_a_look_pastes_one_line_and_sees_the_next_play(server, context, visit_site):
    pages = sign_in(context, server)
    pages.locator(".menu summary").click()
    pages.get_by_role("link", name="Your card").click()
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
