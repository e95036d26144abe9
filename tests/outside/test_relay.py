"""A play goes to spinslip, and on to a real Maloja, the reference PDS and a second spinslip."""

import json
import os
import signal
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from conftest import serving
from destinations import Maloja, Pds, call, until


class Listener:
    def __init__(self, server):
        self.server, self.admin_token, self.titles = server, server.run("admin-token"), []

    def admin(self, path, body=None, method=None):
        return call(f"{self.server.url}/admin/v1/accounts/me/{path}", body, self.admin_token, method)

    def connect(self, kind, url, **credential):
        return self.admin("connections", {"kind": kind, "direction": "out", "url": url, **credential})["id"]

    def listed(self, field):
        return [connection[field] for connection in self.admin("connections")["connections"]]

    def play(self, count):
        for _ in range(count):
            self.titles.append(f"Tide {len(self.titles)}")
            self.server.play(self.titles[-1], at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=len(self.titles)))

    def settle(self):
        until("nothing waits", lambda: not any(self.listed("waiting")))


def stored_titles(server):
    return [play["title"] for play in server.request("/v1/plays?limit=1000")["plays"]][::-1]


def test_each_holds_every_play_once_through_a_crash_outages_and_new_credentials(server, tmp_path):
    maloja, pds = Maloja(tmp_path / "maloja"), Pds(tmp_path / "pds")
    with serving() as second, ExitStack() as cleanup:
        for program in (maloja, pds):
            program.start()
            cleanup.callback(program.kill)
        pds.create_account()
        me, other_end = Listener(server), Listener(second)
        relay_token = json.loads(second.run("token", "create", "--label", "relay", "--json"))
        ids = [
            me.connect("listenbrainz", f"{maloja.url}/apis/listenbrainz", token=maloja.key),
            me.connect("pds", pds.url, handle=pds.handle, password=pds.new_app_password()),
            me.connect("listenbrainz", second.url, token=relay_token["token"]),
        ]
        other_end.connect("listenbrainz", server.url, token=server.token)

        # The server is killed with a request under way to each, which each then stores.
        me.play(3)
        me.settle()
        pids = [maloja.process.pid, pds.process.pid, second.process.pid]
        try:
            [os.kill(pid, signal.SIGSTOP) for pid in pids]
            me.play(20)
            until("each is being sent plays", lambda: unread_requests(maloja, pds, second) == 3)
            server.process.kill()
            server.process.communicate()
        finally:
            [os.kill(pid, signal.SIGCONT) for pid in pids]
        server.start()
        me.settle()

        maloja.kill(), pds.kill(), second.stop()
        me.play(20)
        until("each has failed", lambda: me.listed("state") == ["failing"] * 3)
        maloja.key = "the-second-key"
        maloja.start(), pds.start(), second.start()
        password = pds.new_app_password()
        new_token = second.run("token", "rotate", relay_token["id"])
        me.play(20)
        until("Maloja refuses its old key", lambda: me.listed("state")[0] == "needs_sign_in")
        credentials = [{"token": maloja.key}, {"password": password}, {"token": new_token}]
        for connection, credential in zip(ids, credentials, strict=True):
            me.admin(f"connections/{connection}", credential, "PATCH")
        me.play(3)
        me.settle()
        other_end.settle()

        assert len(me.titles) == 66
        assert [maloja.titles(), pds.titles(), stored_titles(second), stored_titles(server)] == [me.titles] * 4
        assert (me.listed("state"), me.listed("set_aside")) == (["ok"] * 3, [0] * 3)


def unread_requests(*programs):
    """How many of the programs have bytes waiting on a connection to their port."""
    ports = {int(program.url.rsplit(":", 1)[1]) for program in programs}
    with open("/proc/net/tcp") as table:
        sockets = [line.split() for line in table][1:]
    established = [socket for socket in sockets if socket[3] == "01" and int(socket[4].split(":")[1], 16)]
    return len(ports & {int(socket[1].split(":")[1], 16) for socket in established})
