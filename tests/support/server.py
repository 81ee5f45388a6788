"""A loopback server that presents a flat directory as a simple index, a channel and a file host."""

import hashlib
import html
import json
import re
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

from support.shards import shard_files


def project_of(name):
    return re.sub(r"[-_.]+", "-", re.split(r"-(?=\d)", name)[0]).lower()


def certificate(folder):
    """Writes a loopback server's own certificate. Returns its file, and one with the key too."""
    key, public, both = (folder / name for name in ("key.pem", "ca.pem", "both.pem"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", public],
        check=True,
        capture_output=True,
    )
    both.write_text(key.read_text() + public.read_text())
    return public, both


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def index_page(self, project):
        files = [path for path in self.server.folder.iterdir() if project_of(path.name) == project]
        files = [path for path in files if path.name.endswith((".whl", ".tar.gz"))]
        links = {path.name: "../../files/" + quote(path.name) for path in files}
        if self.server.json_index:
            entries = [{"filename": name, "url": url, "hashes": {}} for name, url in links.items()]
            for entry in entries if self.server.days else ():
                days = [
                    day
                    for start, day in self.server.days.items()
                    if entry["filename"].startswith(start)
                ]
                entry["upload-time"] = f"{[*days, '2000-01-01'][0]}T12:00:00Z"
            page = json.dumps({"meta": {"api-version": "1.0"}, "name": project, "files": entries})
            return self.answer(
                200, page.encode(), Content_Type="application/vnd.pypi.simple.v1+json"
            )
        page = ""
        for name, url in links.items():
            python = html.escape(self.server.pythons.get(name, ""))
            stated = f' data-requires-python="{python}"' if python else ""
            page += f'<a href="{url}?a=1&amp;b=2"{stated}>{name}</a>'
        return self.answer(200 if files else 404, page.encode(), Content_Type="text/html")

    def send_file(self, path):
        size = path.stat().st_size
        start = int(re.fullmatch(r"bytes=(\d+)-\d*|", self.headers.get("Range", ""))[1] or 0)
        if start and start >= size:
            return self.answer(416)
        headers = {"Content_Range": f"bytes {start}-{size - 1}/{size}"} if start else {}
        self.answer(206 if start else 200, length=size - start, **headers)
        if self.command != "HEAD":
            with path.open("rb") as file:
                step = 1 << (18 if self.server.bytes_per_second else 24)
                for offset in range(start, size, step):
                    self.server.take_turn(min(step, size - offset))
                    self.connection.sendfile(file, offset, step)
        return None

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        name = path.rstrip("/").rsplit("/", 1)[-1]
        self.server.requests.append((path, self.headers))
        if self.server.faults.get(name):
            return self.server.faults[name].pop(0)(self)
        if path.startswith("/simple/"):
            return self.index_page(name)
        if name == "repodata.json":
            records = self.server.records_in(path.split("/")[-2])
            groups = {"packages": {}, "packages.conda": {}}
            for file, record in records.items():
                groups["packages.conda" if file.endswith(".conda") else "packages"][file] = record
            return self.answer(200, json.dumps(groups).encode())
        if name.endswith(".msgpack.zst") and self.server.is_sharded:
            subdir = path.split("/")[-2]
            records = self.server.records_in(subdir)
            return self.answer(200, shard_files(subdir, records)[name])
        if (self.server.folder / name).is_file():
            return self.send_file(self.server.folder / name)
        return self.answer(404)

    do_HEAD = do_GET


class Server(ThreadingHTTPServer):
    """`faults` maps a file's name to functions, each of which answers one request for it."""

    request_queue_size = 64

    def __init__(self, folder, certificate=None, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.folder, self.requests, self.faults, self.records = folder, [], {}, {}
        self.json_index = self.is_sharded = False
        self.pythons = {}  # The HTML index gives each of these files its Requires-Python.
        self.days = {}  # With any, the JSON index dates each file by the start of its name.
        self.link = threading.Lock()
        self.limit(None)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if certificate else ''}://{address}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def records_in(self, subdir):
        """Every package is offered for every processor."""
        records = self.records if subdir.startswith("linux-") else {}
        return {file: {**record, "subdir": subdir} for file, record in records.items()}

    def limit(self, bytes_per_second):
        """Limits all connections together, as one link would."""
        self.bytes_per_second, self.free_at = bytes_per_second, 0

    def take_turn(self, size):
        if self.bytes_per_second:
            with self.link:
                # A router's queue, of 50 ms, hides this thread's late wakings.
                self.free_at = (
                    max(self.free_at, time.monotonic() - 0.05) + size / self.bytes_per_second
                )
                end = self.free_at
            time.sleep(max(0, end - time.monotonic()))

    def handle_error(self, *_):
        """Clients hang up on purpose in several tests."""

    def offer(self, package):
        (self.folder / package.file).write_bytes(package.data)
        if package.kind == "conda":
            build = re.sub(r"\.(conda|tar\.bz2)$", "", package.file).rsplit("-", 1)[1]
            self.records[package.file] = {
                **package.lock_entry(license="BSD-3-Clause", build=build, build_number=0),
                "md5": hashlib.md5(package.data).hexdigest(),
                "depends": list(package.depends),
            }

    def variables(self):
        return {
            "TFBUNDLE_PYPI_URL": self.url + "/simple",
            "TFBUNDLE_CONDA_URL": self.url + "/conda-forge",
        }

    def stop(self):
        self.shutdown()
        self.server_close()
