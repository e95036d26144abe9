"""The pages, in headless Chromium."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from conftest import HARD_TITLES, TARGET, sign_in
from invented import ALBUMS, cover_png, history_csv
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
PASSWORD = "a long way by sea"
AXE = Path(os.environ.get("AXE_CORE", TARGET / "ci/node_modules/axe-core/axe.min.js"))


@pytest.fixture
def listener(server, tmp_path):
    (tmp_path / "history.csv").write_text(history_csv(days=800))
    server.run("import", tmp_path / "history.csv")
    return server


@pytest.mark.parametrize("has_script", [True, False])
def test_a_listener_on_a_phone_mends_a_name_undoes_it_and_shares_their_year(listener, browser, context, has_script):
    listener.play("Frist Light", "Glass Harbour", "Skerries", datetime(2021, 3, 14, 9, 30, tzinfo=UTC))
    for second in range(250):
        listener.play(f"Part {second % 10}", "Glass Harbour", "Skerries", datetime.now(UTC) + timedelta(seconds=second))
    laptop = sign_in(context, listener)
    laptop.get_by_role("link", name="Set a password").click()
    laptop.get_by_label("New password").fill(PASSWORD)
    laptop.get_by_role("button", name="Save").click()
    expect(laptop.get_by_role("status")).to_contain_text("Saved")

    with browser.new_context(viewport=PHONE, has_touch=True, java_script_enabled=has_script) as phone:
        page = phone.new_page()
        page.goto(f"{listener.url}/admin")
        page.get_by_label("Name").fill("Me")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Sign in").tap()

        page.locator(".tiles .album .face").first.tap()
        expect(page.get_by_role("heading", level=1)).to_have_text("Skerries")
        page.locator(".byline").get_by_role("link", name="Glass Harbour").tap()
        page.get_by_role("link", name="14 Mar 2021 first heard").tap()
        first_listen = page.locator(":target")
        expect(first_listen).to_contain_text("Frist Light")

        first_listen.get_by_role("link", name="Edit").tap()
        page.get_by_label("Title").fill("First Light")
        page.get_by_role("button", name="Preview").tap()
        page.get_by_role("button", name="Correct 1 listen").tap()
        expect(page.locator(".songs .title")).to_have_text("First Light")
        page.get_by_role("button", name="Undo").tap()
        expect(page.locator(".songs .title")).to_have_text("Frist Light")

        page.get_by_role("link", name="Review").tap()
        page.get_by_role("button", name="Make my charts public").tap()
        link = page.get_by_label("Link to this year").inner_text()

    with browser.new_context(viewport=PHONE) as friend:
        page = friend.new_page()
        page.goto(link)
        expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(r"\d{4} in review"))
        expect(page.locator(".poster")).to_have_css("border-radius", "26px")


def test_a_double_click_is_done_once_and_its_result_outlasts_a_reload(server, context, tmp_path):
    page = context.new_page()
    page.goto(server.run("admin-link"))

    def click_twice(name):
        """A second click while the first is on its way makes the browser abandon that one."""
        page.get_by_role("button", name=name, exact=True).evaluate(
            "button => { button.click(); setTimeout(() => button.click(), 5) }"
        )
        expect(page).to_have_url(re.compile("done=|/home$"))

    click_twice("Sign in")
    page.goto(f"{server.url}/admin/transfer")
    (tmp_path / "history.csv").write_text(history_csv(days=30))
    page.get_by_label("Files").set_input_files(tmp_path / "history.csv")
    click_twice("Import")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"(\d+) read, \1 new"))

    page.goto(f"{server.url}/admin/tokens")
    page.get_by_text("Rotate", exact=True).click()
    click_twice("Yes, rotate")
    server.token = page.get_by_label("New token").inner_text()
    page.reload()
    expect(page.get_by_label("New token")).to_have_text(server.token)
    expect(page.locator(".rows > li")).to_have_count(2)
    assert server.request("/v1/me")["account"] == "me"


def test_listens_are_ticked_and_hidden_by_keyboard(server, context):
    for title in ["One", "Two", "Three"]:
        server.play(title)
    page = sign_in(context, server)

    def press(name):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    with page.expect_navigation():
        press("History")
    press("Tick all")
    expect(page.get_by_text("3 ticked")).to_be_visible()
    with page.expect_navigation():
        press("Hide")
    press("Hide 3 listens")
    expect(page.get_by_text("No listens here")).to_be_visible()


def test_every_page_fits_a_phone_cuts_no_name_and_passes_axe(listener, browser):
    assert AXE.exists(), "run `npm install --prefix target/ci axe-core`, or name its axe.min.js in AXE_CORE"
    for title in HARD_TITLES:
        listener.play(title, artist=title, album=title)
    listener.request("/1/submit-listens", {"listen_type": "single", "payload": [{"track_metadata": {}}]})
    listener.run("account", "set", "me", "--public-charts")
    with browser.new_context(viewport=PHONE, bypass_csp=True) as phone:
        page = sign_in(phone, listener)
        urls = [f"{listener.url}/u/me", f"{listener.url}/admin/sign-in", f"{listener.url}/admin/nothing"]
        for start, links in [
            ("home", ".masthead a, .hero a, .figures a"),
            ("settings", "main nav a"),
            ("history", ".songs li:first-child .when a"),
            ("charts", ".period > nav > a"),
            ("rejected", ".rows a"),
            ("connections", "main .panel a"),
        ]:
            page.goto(f"{listener.url}/admin/{start}")
            urls += page.locator(links).evaluate_all("links => links.map(link => link.href)")

        faults = []
        for place, url in enumerate(dict.fromkeys(urls)):
            page.emulate_media(color_scheme=["light", "dark"][place % 2])
            page.goto(url)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], url
            cut = (
                "[...document.querySelectorAll('.title, .headline')].filter(it => it.scrollWidth > it.clientWidth + 1)"
            )
            assert page.evaluate(f"{cut}.length") == 0, url
            assert page.title() != "ran"
            page.evaluate(AXE.read_text())
            for fault in page.evaluate("axe.run({iframes: false, resultTypes: ['violations']})")["violations"]:
                faults += [f"{url}: {fault['id']}: {node['html'][:200]}" for node in fault["nodes"][:5]]
        assert not faults, "\n".join(faults)


def test_no_page_shows_in_a_frame(server, visit_site):
    site = visit_site(f'<iframe src="{server.url}/admin/sign-in"></iframe>')
    assert site.frames[1].url.startswith("chrome-error:")


def test_the_readmes_pictures_show_their_covers(listener, browser, tmp_path):
    """With `PICTURES=docs/pictures` it draws them again."""
    folder = Path(os.environ.get("PICTURES", tmp_path))
    for artist, albums in ALBUMS.items():
        for album in albums:
            (tmp_path / "cover.png").write_bytes(cover_png(album))
            listener.run("cover", "set", artist, album, tmp_path / "cover.png")
    listener.start_playing("Low Tide", album="Low Water")
    with browser.new_context(viewport={"width": 1160, "height": 960}) as context:
        page = sign_in(context, listener)
        page.goto(f"{listener.url}/admin/password")
        page.get_by_label("New password").fill(PASSWORD)
        page.get_by_role("button", name="Save").click()
        for name, scheme in [("home", "light"), ("review", "dark")]:
            page.emulate_media(color_scheme=scheme)
            page.goto(f"{listener.url}/admin/{name}", wait_until="networkidle")
            expect(page.locator("img.cover").first).to_have_js_property("naturalWidth", 360)
            page.screenshot(path=folder / f"{name}.jpg", quality=85)
