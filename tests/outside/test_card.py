"""The card, in headless Chromium."""

import re
import struct

import pytest
from conftest import HARD_TITLES, sign_in
from invented import cover_png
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
    complaints = []
    site.on("console", lambda message: complaints.append(message.text))
    server.start_playing("Low Tide")
    expect(site.get_by_text("Now playing")).to_have_count(10)
    assert [text for text in complaints if "style" in text] == []
    expect(site.locator(".card").last).to_have_css("background-color", "rgb(24, 23, 28)")


def test_text_stays_text_and_inside_the_card(server, context):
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


@pytest.mark.parametrize("language", ["ar", "fa", "he", "hi", "bn", "ta", "te", "kn", "ml", "th"])
def test_a_long_title_in_a_shaped_script_fills_its_room_in_an_image_and_is_hardly_stretched(server, context, language):
    page = context.new_page()
    regions = "AR BR CA DE EG FR GB ID IN JP KE MX NO NZ PT SA TR US VN ZA"
    names = page.evaluate(
        f"{regions.split()}.map(it => new Intl.DisplayNames('{language}', {{type: 'region'}}).of(it))"
    )
    for start in range(10):
        server.play(" ".join(names[start:]))
    page.goto(f"{server.url}/now.svg")
    titles = page.locator(".title").evaluate_all(
        """titles => titles.map(title => {
            const [drawn, room] = [title.getBBox().width, title.parentNode.width.baseVal.value];
            title.removeAttribute("textLength");
            return [drawn / room, title.getComputedTextLength() / room];
        })"""
    )
    assert len(titles) == 10
    for drawn, natural in titles:
        assert 0.85 < drawn < 1.02
        assert 0.7 < natural < 1.05


def test_the_narrowest_line_is_readable_while_playing(server, context):
    server.start_playing("Low Tide at Dawn", "The Harbour Lights")
    page = context.new_page()
    page.goto(f"{server.url}/now?layout=line&width=240")
    for words in page.locator(".words p").all():
        assert words.evaluate("it => it.scrollWidth <= it.clientWidth")
    assert "Now playing" in page.locator(".card").aria_snapshot()
    page.goto(f"{server.url}/now.svg?layout=line&width=240")
    assert page.locator("text").all_text_contents() == ["Low Tide at Dawn", "The Harbour Lights"]


def test_what_is_copied_is_what_was_chosen_however_slow_the_server(server, context):
    pages = sign_in(context, server)
    pages.goto(f"{server.url}/admin/card")
    held = []
    pages.route(re.compile("/admin/card"), lambda route: held.append(route))
    copy = pages.get_by_role("button", name="Copy", include_hidden=True).first
    pages.evaluate("navigator.clipboard.writeText('nothing')")
    with pages.expect_request(re.compile("theme=ember")):
        pages.get_by_label("Ember").check()
    copy.click(force=True)
    assert pages.evaluate("navigator.clipboard.readText()") == "nothing"
    held[0].continue_()
    expect(pages.get_by_label("Script snippet")).to_contain_text('theme="ember"')
    copy.click()
    assert 'theme="ember"' in pages.evaluate("navigator.clipboard.readText()")


def test_the_colour_pickers_follow_the_theme(server, context):
    pages = sign_in(context, server)
    pages.goto(f"{server.url}/admin/card")
    pages.get_by_label("Dark").check()
    expect(pages.get_by_label("Pick the background colour")).to_have_value("#18171c")


def test_a_picture_too_large_for_the_browser_is_saved_as_svg(server, context):
    for n in range(50):
        server.play(f"Tide {n}", at=server.long_ago())
    pages = sign_in(context, server)
    pages.goto(f"{server.url}/admin/card?kind=tracks&period=all&layout=grid&limit=50&columns=1&width=1000")
    with pages.expect_download() as saving:
        pages.get_by_role("link", name="Save as a picture").click()
    assert saving.value.suggested_filename == "top-tracks-all.svg"
    assert "Tide 49" in saving.value.path().read_text()


def test_an_owner_makes_a_grid_saves_it_and_pastes_it(server, context, visit_site, tmp_path):
    for n in range(12):
        server.play("Tide", album=f"Album {n}", at=server.long_ago())
    (tmp_path / "cover.png").write_bytes(cover_png("Album 0", 60))
    server.run("cover", "set", "The Harbour Lights", "Album 0", tmp_path / "cover.png")
    pages = sign_in(context, server)
    pages.goto(f"{server.url}/admin/card")
    pages.get_by_role("link", name="Top albums").click()
    pages.get_by_label("Period").select_option("All time")
    pages.get_by_label("Columns").fill("4")
    pages.get_by_label("How many").fill("8")
    expect(pages.get_by_label("Script snippet")).to_contain_text('period="all" layout="grid" limit="8" columns="4"')
    with pages.expect_download() as saving:
        pages.get_by_role("link", name="Save as a picture").click()
    assert saving.value.suggested_filename == "top-albums-all.png"
    picture = saving.value.path().read_bytes()
    width, height = struct.unpack(">II", picture[16:24])

    server.run("account", "set", "me", "--public-charts")
    line, iframe = (pages.get_by_label(f"{name} snippet").inner_text() for name in ["Script", "Iframe"])
    site = visit_site(f'<div style="width: 420px">{line}</div>{iframe}')
    expect(site.locator(".title")).to_have_count(8)
    expect(site.locator("img")).to_have_js_property("naturalWidth", 60)
    for shown in [site.locator(".card"), site.locator("iframe"), site.frame_locator("iframe").locator(".card")]:
        assert (shown.bounding_box()["width"], shown.bounding_box()["height"]) == (width / 2, height / 2)
    with context.expect_page() as opened:
        site.get_by_role("link", name="Album 1 The").click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text("Album 1")


def test_the_default_theme_follows_the_visitor(server, context):
    page = context.new_page()
    page.goto(f"{server.url}/now")
    for scheme, background in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(24, 23, 28)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".card")).to_have_css("background-color", background)
