"""The real nginx and Caddy, moved to free ports on loopback, with a self-made certificate."""

import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

HOST = "plays.example.com"
UPSTREAM = "127.0.0.1:3345"


class Proxy:
    def __init__(self, folder: Path, upstream: str) -> None:
        self.folder, self.upstream = folder, upstream
        with ExitStack() as probes:
            listeners = [probes.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
            self.http_port, self.https_port = (int(listener.getsockname()[1]) for listener in listeners)
        self.ports = {"80": self.http_port, "443": self.https_port}
        self.certificate, self.key = folder / "fullchain.pem", folder / "privkey.pem"
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST},IP:127.0.0.1"
        request += " -addext basicConstraints=CA:FALSE"
        files = ("-out", self.certificate, "-keyout", self.key)
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)

    def connect(self, port: int | None = None) -> socket.socket:
        """With TLS, unless a port is named."""
        plain = socket.create_connection(("127.0.0.1", port or self.https_port), timeout=60)
        if port:
            return plain
        return ssl.create_default_context(cafile=self.certificate).wrap_socket(plain, server_hostname=HOST)


def nginx_command(proxy: Proxy, site: str) -> list[str]:
    # This comes first, since a free port's number can begin with the upstream's.
    site = site.replace(f"/etc/letsencrypt/live/{HOST}", str(proxy.folder)).replace(UPSTREAM, proxy.upstream)
    # Not every machine has IPv6.
    site = re.sub(r"listen \[::\]:.*", "", site)
    site = re.sub(r"listen (\d+)", lambda found: f"listen 127.0.0.1:{proxy.ports[found[1]]}", site)
    (proxy.folder / "site.conf").write_text(site)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    # Debian's own file also turns gzip on, which could hold back a stream.
    main = f"daemon off; pid pid; events {{}} http {{ access_log off; gzip on; {paths} include site.conf; }}"
    (proxy.folder / "nginx.conf").write_text(main)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    return [nginx, "-e", "stderr", "-p", str(proxy.folder), "-c", "nginx.conf"]


def caddy_command(proxy: Proxy, site: str) -> list[str]:
    """Caddy turns the file into JSON, in which it is then confined. The routes stay as they are."""
    source = proxy.folder / "Caddyfile"
    source.write_text(site.replace(UPSTREAM, proxy.upstream))
    config = json.loads(subprocess.check_output(["caddy", "adapt", "--config", source]))
    config["admin"] = {"disabled": True}
    files = {"certificate": str(proxy.certificate), "key": str(proxy.key)}
    config["apps"]["tls"] = {"certificates": {"load_files": [files]}, "disable_ocsp_stapling": True}
    http = config["apps"]["http"]
    http.update(http_port=proxy.http_port, https_port=proxy.https_port, grace_period="1s")
    for server in http["servers"].values():
        server["listen"] = [f"127.0.0.1:{proxy.ports[address.removeprefix(':')]}" for address in server["listen"]]
        server.setdefault("automatic_https", {})["disable_certificates"] = True
    (proxy.folder / "caddy.json").write_text(json.dumps(config))
    return ["caddy", "run", "--config", str(proxy.folder / "caddy.json")]


@contextmanager
def running(program: str, site: str, folder: Path, upstream: str) -> Iterator[Proxy]:
    proxy = Proxy(folder, upstream)
    command = {"nginx": nginx_command, "caddy": caddy_command}[program](proxy, site)
    with subprocess.Popen(command, env={"PATH": os.environ["PATH"], "HOME": str(folder)}) as process:
        try:
            deadline = time.monotonic() + 60
            while not all(is_open(port) for port in proxy.ports.values()):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{program} did not start")
                time.sleep(0.05)
            yield proxy
        finally:
            process.terminate()


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
