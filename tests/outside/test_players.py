"""The real liblistenbrainz and pylast, against the real server."""

import time

import liblistenbrainz
import pylast
import pytest
from conftest import sign_in
from playwright.sync_api import expect

ARTIST = "Åsa & The <Harbour> Lights"
START = int(time.time()) - 100_000


def assert_playing_and_not_played(server, title):
    card = server.request("/now.json")
    assert (card["now_playing"]["title"], card["plays"]) == (title, [])


def newest_on_card(server):
    play = server.request("/now.json")["plays"][0]
    return play["artist"], play["title"]


def test_liblistenbrainz(server):
    client = liblistenbrainz.ListenBrainz(api_base_url=server.url)
    with pytest.raises(liblistenbrainz.errors.InvalidAuthTokenException):
        client.set_auth_token("wrong")
    client.set_auth_token(server.token)

    def listen(title, listened_at=None):
        return liblistenbrainz.Listen(title, ARTIST, listened_at=listened_at, release_name="Salt")

    client.submit_playing_now(listen("Low Tide"))
    assert client.get_playing_now("me").track_name == "Low Tide"
    assert_playing_and_not_played(server, "Low Tide")
    client.submit_single_listen(listen("Low Tide", START + 90_000))
    assert newest_on_card(server) == (ARTIST, "Low Tide")

    backlog = [listen(f"Track {n}", START + n * 200) for n in range(150)]
    for _resend in range(2):
        client.submit_multiple_listens(backlog)
    assert client.get_user_listen_count("me") == 151
    read = client.get_listens("me", max_ts=START + 90_000, count=1000)
    assert [(item.track_name, item.listened_at, item.release_name) for item in reversed(read)] == [
        (item.track_name, item.listened_at, "Salt") for item in backlog
    ]


def pylast_network(server):
    network = pylast.LastFMNetwork(api_key="any", api_secret="any")
    # An absolute URL in place of the path is the one way to make pylast speak plain HTTP.
    network.ws_server = (server.url.removeprefix("http://"), f"{server.url}/2.0/")
    network.homepage = server.url
    return network


def test_pylast(server):
    network = pylast_network(server)
    keys = pylast.SessionKeyGenerator(network)
    with pytest.raises(pylast.WSError, match="legacy-auth"):
        keys.get_session_key("me", pylast.md5("wrong"))
    network.session_key = keys.get_session_key("me", pylast.md5(server.token))
    user = network.get_user("me")

    network.update_now_playing(ARTIST, "Low Tide", album="Salt", duration=200)
    assert user.get_now_playing().title == "Low Tide"
    assert_playing_and_not_played(server, "Low Tide")
    network.scrobble(ARTIST, "Low Tide", START + 90_000, album="Salt")
    assert newest_on_card(server) == (ARTIST, "Low Tide")

    backlog = [{"artist": ARTIST, "title": f"Track {n}", "timestamp": START + n * 200} for n in range(120)]
    for _resend in range(2):
        network.scrobble_many(backlog)
    assert user.get_playcount() == 121
    read = user.get_recent_tracks(limit=None, time_to=START + 80_000)
    assert [
        {"artist": played.track.artist.name, "title": played.track.title, "timestamp": int(played.timestamp)}
        for played in reversed(read)
    ] == backlog

    network.get_track(ARTIST, "Low Tide").love()
    assert [(loved.track.artist.name, loved.track.title) for loved in user.get_loved_tracks()] == [(ARTIST, "Low Tide")]
    network.get_track(ARTIST, "Low Tide").unlove()
    assert user.get_loved_tracks() == []


def test_pylast_is_approved_in_a_browser(server, context):
    network = pylast_network(server)
    keys = pylast.SessionKeyGenerator(network)
    link = keys.get_web_auth_url()
    with pytest.raises(pylast.WSError, match="not been approved"):
        keys.get_web_auth_session_key(link)
    page = sign_in(context, server)
    page.goto(link)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="Approved")).to_be_visible()
    network.session_key = keys.get_web_auth_session_key(link)
    network.scrobble(ARTIST, "Low Tide", START)
    assert newest_on_card(server) == (ARTIST, "Low Tide")


def test_a_browser_goes_from_a_web_players_site_to_the_approval_and_back(server, context, visit_site):
    sign_in(context, server)
    callback = visit_site("<h1>Connected</h1>").url
    page = visit_site(f"<a href='{server.url}/api/auth?api_key=any&cb={callback}'>Connect</a>")
    page.get_by_role("link", name="Connect").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="Connected")).to_be_visible()
    token = page.url.removeprefix(f"{callback}?token=")
    assert server.request(f"/2.0/?method=auth.getSession&format=json&token={token}")["session"]["name"] == "me"
