"""`cargo install` from the packaged crate and from a git URL gives a binary that needs no source."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from commands import CHECKOUT, TARGET, run
from visitor import Visitor


@pytest.fixture
def folder() -> Iterator[Path]:
    """Unlike pytest's own folders, it is one that PostgreSQL's user can enter when the tests run as root."""
    with tempfile.TemporaryDirectory(prefix="spinslip-install-", dir="/tmp") as name:
        Path(name).chmod(0o711)
        yield Path(name)


def install(folder: Path, *source: str) -> Path:
    # The checkout's compiled dependencies are reused, and its own binary is left alone.
    env = {"CARGO_BUILD_BUILD_DIR": str(TARGET), "CARGO_TARGET_DIR": str(folder / "target"), "CARGO_INCREMENTAL": "0"}
    run("cargo", "install", "--locked", "--debug", f"--root={folder}", *source, env=env, cwd=folder)
    shutil.rmtree(folder / "target")
    return folder / "bin/spinslip"


def assert_serves_a_card(binary: Path, data: Path) -> None:
    settings = ["PATH=/usr/bin:/bin", f"SPINSLIP_DATA_DIR={data}", "SPINSLIP_COVER_HOSTS=none"]
    spinslip = ["env", "--ignore-environment", "--chdir=/", *settings, str(binary)]
    with subprocess.Popen([*spinslip, "serve", "--listen=127.0.0.1:0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            card = next(line for line in server.stdout if "Card:" in line).split()[-1]
            visitor = Visitor(card.removesuffix("/now"))
            assert visitor.play(run(*spinslip, "token", "create"), "Low Tide").status == 200
            visitor.wait_for_card("Low Tide")
            assert visitor.sign_in(run(*spinslip, "admin-link")).status == 303
            assert visitor.request("/admin/history").status == 200
        finally:
            server.terminate()


def test_from_the_crate(folder: Path) -> None:
    source = folder / "source"
    run("cargo", "package", "--locked", "--allow-dirty", "--no-verify", f"--target-dir={source}", cwd=CHECKOUT)
    [crate] = source.glob("package/*.crate")
    assert crate.stat().st_size < 10_000_000, "a registry would refuse it"
    run("tar", "--extract", f"--file={crate}", cwd=source)
    binary = install(folder, f"--path={source / crate.stem}")
    shutil.rmtree(source)
    assert_serves_a_card(binary, folder / "data")


def test_from_a_git_url(folder: Path) -> None:
    # A new repository holds the uncommitted changes too, and is whole even if the checkout is shallow.
    source = folder / folder.name
    source.mkdir()
    tracked = run("git", "ls-files", "-z", cwd=CHECKOUT)
    run("xargs", "--null", "cp", "--parents", f"--target-directory={source}", stdin=tracked, cwd=CHECKOUT)
    run("git", "init", cwd=source)
    run("git", "add", "--all", "--force", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@test.invalid", "commit", "--message=Copy", cwd=source)

    binary = install(folder, f"--git={source.as_uri()}", "spinslip")
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    clones = list(cargo_home.glob(f"git/*/{source.name}-*"))
    assert clones, "Cargo's copies of the source were not found"
    for copy in [source, *clones]:
        shutil.rmtree(copy)
    assert_serves_a_card(binary, folder / "data")
