"""Stand-ins for the Dockerfile's base images, made of a Debian tree, so that no image is pulled."""

import os
import re
from pathlib import Path

from commands import CHECKOUT, TARGET, run
from podman import Podman

# An unoptimised build from the crates that are already here takes a fraction of the time.
RUST_SETTINGS = [
    "PATH=/usr/local/rust/bin:/usr/sbin:/usr/bin",
    "CARGO_HOME=/usr/local/cargo",
    "CARGO_NET_OFFLINE=true",
    "CARGO_BUILD_BUILD_DIR=/var/cache/build",
    "CARGO_PROFILE_RELEASE_OPT_LEVEL=0",
    "CARGO_PROFILE_RELEASE_LTO=off",
]

# Like the real ones, the images start no service and keep no manuals, and Rust's has only a C compiler.
DEBIAN = r"""
FROM scratch
COPY . /
RUN printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d \
    && printf 'path-exclude /usr/share/man/*\npath-exclude /usr/share/doc/*\n' >/etc/dpkg/dpkg.cfg.d/slim \
    && rm -rf /usr/share/man/* /var/lib/apt/lists/*
"""
RUST = """
FROM {debian}
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates gcc libc6-dev
ENV {settings}
"""


def build_stand_ins(podman: Podman, debian_tree: Path, scratch: Path) -> list[str]:
    """Returns the options that give a build the toolchain and the crates."""
    rust, debian = re.findall(r"^FROM (\S+)", (CHECKOUT / "Dockerfile").read_text(), re.MULTILINE)
    assert debian == "debian:bookworm-slim" and re.fullmatch(r"rust:[\d.]+-slim-bookworm", rust)
    recipe = scratch / "Containerfile"
    recipe.write_text(DEBIAN)
    podman.build(debian, debian_tree, f"--file={recipe}")
    recipe.write_text(RUST.format(debian=debian, settings=" ".join(RUST_SETTINGS)))
    podman.build(rust, debian_tree, f"--file={recipe}")

    run("cargo", "fetch", "--locked", cwd=CHECKOUT)
    cache = TARGET / "ci" / "image-build"
    cache.mkdir(parents=True, exist_ok=True)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return [
        f"--volume={run('rustc', '--print', 'sysroot')}:/usr/local/rust:ro",
        f"--volume={cargo_home / 'registry'}:/usr/local/cargo/registry",
        f"--volume={cache}:/var/cache/build",
    ]
