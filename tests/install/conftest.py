"""The Debian tree that the image's bases and the package's machine are made of, and room to work on it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands import run

pytest.register_assert_rewrite("journey", "visitor")


@contextmanager
def folder_in_memory() -> Iterator[Path]:
    """On a disk, deleting a Debian tree can take longer than the test that used it."""
    assert os.geteuid() == 0, "this test makes a Debian tree and runs containers, so run it as root"
    with tempfile.TemporaryDirectory(prefix="spinslip-install-", dir="/tmp") as folder:
        run("mount", "--types=tmpfs", "--options=size=8G,mode=0711", "tmpfs", folder)
        try:
            yield Path(folder)
        finally:
            run("umount", "--lazy", folder)


@pytest.fixture(scope="module")
def scratch() -> Iterator[Path]:
    with folder_in_memory() as folder:
        yield folder


@pytest.fixture(scope="session")
def debian_tree() -> Iterator[Path]:
    with folder_in_memory() as folder:
        tree = folder / "tree"
        run("debootstrap", "--variant=minbase", "bookworm", tree)
        for package in (tree / "var/cache/apt/archives").glob("*.deb"):
            package.unlink()
        yield tree
