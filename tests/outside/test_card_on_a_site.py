"""Every kind of card on somebody else's site, with its styles, through a proxy and a restart."""

import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import serving
from playwright.sync_api import expect
from proxies import running

NGINX_CONF = Path(__file__).parents[2] / "packaging/nginx.conf"

HOSTILE_CSS = """<style>
  * { box-sizing: content-box; letter-spacing: 6px; text-transform: uppercase; line-height: 4; max-width: 100% }
  body { direction: rtl; white-space: pre-wrap; font: italic small-caps 900 34px/4 Georgia; color: lime;
         text-align: center; text-indent: 60px; word-spacing: 30px; text-shadow: 3px 3px red; list-style: square;
         -webkit-text-fill-color: lime; word-break: break-all; stroke: red }
  p, li, ol, a, time, svg, section { display: inline !important; margin: 40px !important; color: lime !important }
  .card, .title, .row, .cover { display: none !important }
</style>"""

CARDS = [
    {"layout": "list"},
    {"layout": "track"},
    {"layout": "line"},
    {"kind": "artists"},
    {"kind": "albums", "layout": "grid"},
    {"kind": "tracks", "layout": "track"},
    {"kind": "albums", "layout": "line"},
]


@contextmanager
def behind_nginx(server):
    # Under /tmp, which nginx's workers can reach when the tests run as root.
    with tempfile.TemporaryDirectory(prefix="spinslip-test-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        with running("nginx", NGINX_CONF.read_text(), Path(folder), server.url.removeprefix("http://")) as proxy:
            yield proxy


def element(url, **attributes):
    spelt = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<script src="{url}/card.js" async></script><spinslip-card{spelt}>No card</spinslip-card>'


def address(url, card, ending=""):
    query = "&".join(f"{name}={value}" for name, value in card.items())
    return f"{url}/u/me/{'top' if 'kind' in card else 'now'}{ending}?{query}"


def drawings(site):
    """Where each part of each element is, and how its text is drawn."""
    return site.locator(".card[aria-label]").evaluate_all(
        """cards => cards.map(card => [...card.querySelectorAll("*")].map(part => {
            const [box, origin] = [part, card].map(it => it.getBoundingClientRect());
            const { font, color, webkitTextFillColor, textShadow, textTransform, stroke } = getComputedStyle(part);
            const place = box.width ? [box.x - origin.x, box.y - origin.y, box.width, box.height] : [];
            return [...place.map(Math.round), font, color, webkitTextFillColor, textShadow, textTransform, stroke];
        }))"""
    )


def test_every_card_stays_right_in_hostile_css_while_the_server_restarts_behind_nginx(server, visit_site):
    server.run("account", "set", "me", "--public-charts", "--public-history")
    for title in ["One", "Two", "Three"]:
        server.play(title, album="Low Water", at=server.long_ago())
    with behind_nginx(server) as proxy:
        url = f"https://127.0.0.1:{proxy.https_port}"
        elements = "".join(element(url, **card) for card in CARDS)
        plain = visit_site(f"<style>body {{ font-family: Georgia }}</style>{elements}")
        expect(plain.locator(".card")).to_have_count(len(CARDS))
        expected = drawings(plain)
        plain.close()

        frames = "".join(f'<iframe src="{address(url, card)}&refresh=1"></iframe>' for card in CARDS)
        images = "".join(f'<img src="{address(url, card, ".svg")}">' for card in CARDS)
        site = visit_site(HOSTILE_CSS + elements + frames + images)
        cards = site.locator("spinslip-card")
        expect(site.locator(".card")).to_have_count(len(CARDS))
        assert drawings(site) == expected
        assert site.locator("body > img").evaluate_all("all => all.map(it => it.naturalWidth)") == [420] * len(CARDS)

        def expect_in_frames(text):
            for place in range(len(CARDS)):
                expect(site.locator("iframe").nth(place).content_frame.locator("body")).to_contain_text(text)

        server.start_playing("Low Tide")
        expect(cards.get_by_text("Now playing")).to_have_count(3)
        last_known = cards.locator(".card").all_text_contents()

        server.stop()
        expect_in_frames("Back in a moment")
        assert cards.locator(".card").all_text_contents() == last_known

        server.start()
        for _ in range(4):
            server.play("Salt", "Salt Flats", "Salt Pans", at=server.long_ago())
        server.start_playing("Salt")
        expect(cards.locator("li:first-child .title")).to_have_text([re.compile("^Salt")] * len(CARDS))
        expect_in_frames("Salt")


def test_a_lost_server_is_tried_within_two_seconds_and_is_not_said_to_play_for_ever(server, visit_site):
    server.start_playing("Low Tide")
    site = visit_site("")
    site.clock.install()
    site.set_content(element(server.url))
    expect(site.get_by_text("Now playing")).to_be_visible()
    with site.expect_event("requestfailed", lambda request: "cards.events" in request.url):
        server.stop()
    site.clock.pause_at(site.evaluate("Date.now()") / 1000 + 5)
    for _ in range(12):
        site.wait_for_timeout(200)
        with site.expect_request(re.compile("cards.events")):
            site.clock.run_for(1500)

    expect(site.get_by_text("Now playing")).to_be_visible()
    site.clock.fast_forward("11:00")
    expect(site.locator(".status")).to_have_text("Last played")
    site.clock.resume()
    server.start()
    expect(site.get_by_text("Now playing")).to_be_visible()


@pytest.mark.parametrize("route", ["cards.events", "u/me/now"])
@pytest.mark.parametrize("mishap", ["502", "no answer"])
def test_one_bad_answer_is_got_over(server, context, visit_site, route, mishap):
    met = []

    def answer(request):
        met.append(request)
        if mishap == "502":
            request.fulfill(status=502, body="Bad Gateway")

    # The card is fetched at once, and again when the stream opens.
    context.route(f"{server.url}/{route}*", answer, times=1 if route == "cards.events" else 2)
    site = visit_site(element(server.url))
    expect(site.locator(".title")).to_have_text("Nothing played yet")
    server.play("Low Tide")
    expect(site.locator(".title")).to_have_text("Low Tide")
    assert met


def test_two_servers_share_a_page_even_while_one_is_down(server, visit_site):
    with serving() as other:
        server.play("Ours")
        other.play("Theirs")
        page = element(server.url) + element(other.url) + f'<spinslip-card server="{server.url}/"></spinslip-card>'
        site = visit_site(page)
        expect(site.locator(".title")).to_have_text(["Ours", "Theirs", "Ours"])
        other.play("Newer")
        expect(site.locator(".first .title")).to_have_text(["Ours", "Newer", "Ours"])

        # A page that has no script of a server takes no markup from it.
        site = visit_site(element(server.url) + f'<spinslip-card server="{other.url}"></spinslip-card>')
        expect(site.locator("spinslip-card > slot")).to_have_count(1)
        expect(site.locator(".title")).to_have_text(["Ours"])
    site = visit_site(page)
    expect(site.locator(".title")).to_have_text(["Ours", "Ours"])


def test_many_accounts_are_live_on_one_page_and_a_private_one_goes(server, visit_site):
    names = [f"member{n}" for n in range(8)]
    for name in names:
        server.run("account", "create", name)
    site = visit_site("".join(element(server.url, account=name, layout="line") for name in [*names, "Nobody"]))
    expect(site.locator(".title")).to_have_count(len(names))
    for name in names:
        server.token = server.run("token", "create", "--account", name)
        server.play(name)
    expect(site.locator(".title")).to_have_text(names)
    server.run("account", "set", names[0], "--private")
    expect(site.locator(".title")).to_have_text(names[1:])


def test_a_chart_goes_as_soon_as_it_is_private(server, visit_site):
    server.run("account", "set", "me", "--public-charts")
    server.play("Low Tide", at=server.long_ago())
    site = visit_site("")
    # With the clock stopped, only an event can make it fetch again.
    site.clock.install()
    site.set_content(element(server.url, kind="tracks"))
    expect(site.locator(".title")).to_have_text("Low Tide")
    site.clock.pause_at(site.evaluate("Date.now()") / 1000 + 2)
    server.run("account", "set", "me", "--private-charts")
    expect(site.locator("spinslip-card > slot")).to_have_count(1)


def test_the_width_is_the_cards_own_wherever_there_is_room(server, visit_site):
    card = element(server.url, width=400)
    places = {
        f'<div style="display: flex">{card}<p>Beside it</p></div>': 400,
        f'<div style="display: flex"><div>{card}</div></div>': 400,
        f'<div style="display: flex; flex-direction: column; align-items: center">{card}</div>': 400,
        f'<div style="display: inline-block">{card}</div>': 400,
        f'<div style="display: flex; width: 300px">{card}</div>': 300,
        f'<div style="display: flex; width: 200px">{card}</div>': 200,
        f'<div style="display: grid; width: 300px"><div>{card}</div></div>': 300,
        f'<div style="writing-mode: vertical-rl">{card}</div>': 400,
    }
    site = visit_site("".join(places))
    for title in ["A", "W" * 200]:
        server.play(title)
        expect(site.locator(".first .title")).to_have_text([title] * len(places))
        assert [it.bounding_box()["width"] for it in site.locator(".card").all()] == list(places.values())


@pytest.mark.parametrize("preference", ["no-override", "light", "dark"])
@pytest.mark.parametrize("scheme", ["", '<meta name="color-scheme" content="dark">', "<html style=color-scheme:dark>"])
def test_a_site_shows_through_around_a_framed_card(server, visit_site, scheme, preference):
    # An emulated preference keeps the site's scheme from the frame. Only the configurator's style is proof against that.
    styles = ["color-scheme: light dark"] + ["", "color-scheme: normal"] * (preference == "no-override")
    frames = "".join(f'<iframe src="{server.url}/now" height=200 style="border:0;{it}"></iframe>' for it in styles)
    site = visit_site(f'{scheme}<body style="background: #123">{frames}')
    site.emulate_media(color_scheme=preference)
    bare = site.screenshot(clip={"x": 10, "y": 400, "width": 40, "height": 40})
    for frame in site.locator("iframe").all():
        expect(frame.content_frame.locator(".card")).to_be_visible()
        box = frame.bounding_box()
        assert site.screenshot(clip={"x": round(box["x"]) + 9, "y": 150, "width": 40, "height": 40}) == bare


def test_a_framed_card_that_was_private_comes_back_by_itself(server, visit_site):
    server.run("account", "set", "me", "--private")
    frame = visit_site(f'<iframe src="{server.url}/now"></iframe>').frame_locator("iframe")
    expect(frame.locator(".title")).to_have_text("Nothing to show")
    server.run("account", "set", "me", "--public")
    expect(frame.locator(".title")).to_have_text("Nothing played yet")
