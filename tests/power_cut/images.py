"""QEMU and a kernel from Debian's packages, and the guest's root and disks."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from benches.speed.processes import run

PACKAGES = ("busybox-static", "libeatmydata1", "qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios")
# Each comes after those that it needs.
MODULES = (
    "virtio_ring",
    "virtio",
    "virtio_pci_legacy_dev",
    "virtio_pci_modern_dev",
    "virtio_pci",
    "virtio_blk",
    "failover",
    "net_failover",
    "virtio_net",
)


def unpack_packages(tools: Path) -> None:
    """They are not installed, since installing QEMU can remove other packages."""
    if tools.exists():
        return
    print(f"Unpacking QEMU and a kernel in {tools}", flush=True)
    kernel = re.findall(r"Depends: (linux-image-\S+)", run("apt-cache", "depends", "linux-image-cloud-amd64"))
    plan = run("apt-get", "install", "--simulate", "--no-install-recommends", *PACKAGES)
    lacking = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    draft = tools.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    subprocess.run(["apt-get", "download", "-qq", *{*PACKAGES, *kernel, *lacking}], cwd=draft, check=True)
    for package in list(draft.glob("*.deb")):
        run("dpkg-deb", "--extract", package, draft)
        package.unlink()
    draft.rename(tools)


def find(folder: Path, pattern: str) -> Path:
    return max(folder.glob(pattern), default=None) or sys.exit(f"there is no {folder / pattern}")


def build_initramfs(tools: Path, binary: Path, scratch: Path) -> Path:
    root = scratch / "root"

    def add(source: Path, place: str | Path | None = None) -> None:
        target = root / str(place or source).lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, ignore_dangling_symlinks=True)
        else:
            shutil.copy(source, target)

    def add_with_libraries(source: Path, place: str | None = None) -> None:
        add(source, place)
        for library in re.findall(r"(/\S+) \(0x", run("ldd", source)):
            add(Path(library))

    busybox = find(tools, "**/bin/busybox")
    add(busybox, "bin/busybox")
    (root / "bin/sh").symlink_to("busybox")
    add(Path(__file__).with_name("init.sh"), "init")
    add_with_libraries(binary, "bin/spinslip")
    add_with_libraries(find(tools, "usr/lib/*/libeatmydata.so"), "libeatmydata.so")
    for index, name in enumerate(MODULES):
        add(find(tools, f"lib/modules/*/kernel/**/{name}.ko"), f"modules/{index:02}-{name}.ko")

    postgres = find(Path("/usr/lib/postgresql"), "*/bin/initdb").parents[1]
    for part in ("bin/postgres", "bin/initdb", "lib/plpgsql.so", "lib/dict_snowball.so"):
        add_with_libraries(postgres / part)
    add(Path("/usr/share/postgresql") / postgres.name)
    add(Path("/usr/share/zoneinfo/UTC"))

    for folder in ("client", "dev", "etc", "proc", "server", "tmp"):
        (root / folder).mkdir()
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\npostgres:x:100:100::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\npostgres:x:100:\n")
    # PostgreSQL runs as its own user, whatever the umask here.
    run("chmod", "-R", "a+rX", root)
    (root / "tmp").chmod(0o1777)

    archive = scratch / "initramfs"
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    with archive.open("wb") as output:
        command: list[str | Path] = [busybox, "cpio", "-o", "-H", "newc", "-R", "0:0"]
        subprocess.run(command, input=names.encode(), stdout=output, cwd=root, check=True)
    return archive


def make_disk(path: Path) -> Path:
    # The guest would otherwise finish the formatting in the background, and commit its journal.
    run("/sbin/mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0,lazy_journal_init=0", path, "2G")
    return path
