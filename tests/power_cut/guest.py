"""An emulated machine that runs the server and the client. Killing QEMU throws its page cache away."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benches.speed.processes import free_port

from .images import build_initramfs, find, make_disk

PATIENCE_SECONDS = 900


class Guest:
    """One boot. The console says when the guest is ready, and which posts have printed their keys."""

    def __init__(self, qemu: subprocess.Popen[bytes], port: int, log: Path) -> None:
        self.qemu, self.port, self.log = qemu, port, log
        self.token = ""
        self.posts: dict[str, str] = {}
        self.listener = threading.Thread(target=self.listen)
        self.listener.start()

    def listen(self) -> None:
        assert self.qemu.stdout
        with self.log.open("ab", buffering=0) as log:
            for line in self.qemu.stdout:
                log.write(line)
                # The cut can come in the middle of a line.
                if not line.endswith(b"\n"):
                    return
                match line.decode(errors="replace").strip().split(maxsplit=2):
                    case ["@ready", token]:
                        self.token = token
                    case ["@posted", key, title]:
                        self.posts[key] = title

    def wait_until(self, what: str, has_happened: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not has_happened():
            if self.qemu.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the guest stopped or hung before {what}; see {self.log}")
            time.sleep(0.05)

    def start_posting(self) -> None:
        assert self.qemu.stdin
        self.qemu.stdin.write(b"go\n")
        self.qemu.stdin.flush()

    def cut_power(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.listener.join()


class Machine:
    """What lasts from boot to boot: a disk for the server, and one for the client."""

    def __init__(self, tools: Path, binary: Path, scratch: Path, log: Path) -> None:
        self.tools, self.log = tools, log
        self.initramfs = build_initramfs(tools, binary, scratch)
        self.disks = [make_disk(scratch / name) for name in ("server.img", "client.img")]
        log.write_bytes(b"")

    @contextmanager
    def boot(self, *, with_fsync: bool) -> Iterator[Guest]:
        tools, port = self.tools, free_port()
        command = [
            f"{tools}/usr/bin/qemu-system-x86_64",
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-serial", "stdio"),
            *("-accel", "tcg", "-cpu", "qemu64,+rdrand", "-m", "1024"),
            *("-L", f"{tools}/usr/share/qemu", "-L", f"{tools}/usr/share/seabios"),
            *("-kernel", str(find(tools, "boot/vmlinuz-*")), "-initrd", str(self.initramfs)),
            *("-append", "console=ttyS0 quiet panic=-1" + ("" if with_fsync else " without_fsync")),
            # The guest can reach nothing, and is reached only from loopback.
            *("-netdev", f"user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{port}-:3345"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
        ]
        for disk in self.disks:
            command += ["-drive", f"file={disk},format=raw,if=virtio,cache=writeback"]
        libraries = tools / "usr/lib/x86_64-linux-gnu"
        env = os.environ | {
            "LD_LIBRARY_PATH": f"{libraries}:{tools}/lib/x86_64-linux-gnu",
            "QEMU_MODULE_DIR": f"{libraries}/qemu",
        }
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
            guest = Guest(qemu, port, self.log)
            try:
                guest.wait_until("it was ready", lambda: guest.token)
                yield guest
            finally:
                guest.cut_power()
