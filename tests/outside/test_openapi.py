"""schemathesis makes requests from the OpenAPI document, and holds the replies to it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError

import pytest

SEED = os.environ.get("OPENAPI_SEED", "1")
EXAMPLES = os.environ.get("OPENAPI_EXAMPLES", "10")

# Each takes its own credential. Together they are every path.
GROUPS = {
    "admin": "^/admin/",
    "listenbrainz": "^/1/",
    "others": "^/(?!admin/|1/)",
}


def authorization(server, group):
    if group == "admin":
        return f"Bearer {server.run('admin-token')}"
    return f"{'Token' if group == 'listenbrainz' else 'Bearer'} {server.token}"


@pytest.mark.parametrize("group", GROUPS)
def test_replies_are_as_documented(server, group, tmp_path):
    server.play("Low Tide")
    with pytest.raises(HTTPError, match="400"):
        server.play(title="")  # So that there is a rejected batch to read, replay and delete.
    server.run("account", "create", "doomed")
    server.run("account", "set", "me", "--public-charts", "--public-history")
    command = [sys.executable, "-m", "schemathesis.cli", "--no-color"]
    command += ["--config-file", Path(__file__).with_name("schemathesis.toml")]
    command += ["run", f"{server.url}/openapi.json", "--include-path-regex", GROUPS[group]]
    command += ["--seed", SEED, "--max-examples", EXAMPLES]
    command += ["--header", f"Authorization: {authorization(server, group)}"]
    run = subprocess.run(command, check=False, cwd=tmp_path, capture_output=True, text=True, timeout=1800)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 50
