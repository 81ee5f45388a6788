"""A site's real nginx, tinyproxy and devpi, each on loopback, with generated packages."""

import gzip
import json
import os
import socket
import subprocess
import time
from pathlib import Path

from support.case import run

SITE = Path(os.environ["TFBUNDLE_SITE"])
SEARCHED = {"PATH": "/usr/bin:/bin:/usr/sbin"}
USER, PASSWORD, TOKEN = "lab", "s3cret@word", "tk-0123abcd"
LOGIN = f"{USER}:{PASSWORD.replace('@', '%40')}"
# Only the proxy connects from this URL.
PROXY_ADDRESS = "127.0.0.2"
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/nginx.log;
events {{}}
http {{
    access_log {folder}/access.log;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    types {{ text/html html; application/json json; }}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.key;
        ssl_client_certificate {folder}/ca.pem; ssl_verify_client optional;
        location /open/ {{ alias {folder}/www/; }}
        location /zipped/ {{ alias {folder}/www/; gzip_static always; }}
        location /t/{token}/ {{ alias {folder}/www/; }}
        location /inner/ {{ alias {folder}/www/; allow {proxy_address}; deny all; }}
        location /login/ {{
            alias {folder}/www/; auth_basic lab; auth_basic_user_file {folder}/users;
        }}
        location /bearer/ {{
            alias {folder}/www/; if ($http_authorization != "Bearer {token}") {{ return 401; }}
        }}
        location /client/ {{
            alias {folder}/www/; if ($ssl_client_verify != SUCCESS) {{ return 403; }}
        }}
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(case, port, *command):
    server = subprocess.Popen(
        list(map(str, command)), env=SEARCHED, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    case.addCleanup(server.wait)
    case.addCleanup(server.terminate)
    deadline = time.monotonic() + 120
    while True:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert server.poll() is None and time.monotonic() < deadline, f"{command} did not start"
        time.sleep(0.05)


def make_certificates(folder):
    """Writes a site's CA, as a file and as a hashed directory, and keys for server and client."""
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    run(
        *request,
        "-subj",
        "/CN=site",
        "-addext",
        "keyUsage=keyCertSign",
        "-keyout",
        "ca.key",
        "-out",
        "ca.pem",
        cwd=folder,
    )
    for name in ("server", "client"):
        signed = [
            "-CA",
            "ca.pem",
            "-CAkey",
            "ca.key",
            "-addext",
            "basicConstraints=CA:FALSE",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]
        run(
            *request,
            *signed,
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
            cwd=folder,
        )
    (folder / "both.pem").write_text(
        (folder / "client.key").read_text() + (folder / "client.pem").read_text()
    )
    (folder / "hashed").mkdir()
    (folder / "hashed/ca.pem").write_text((folder / "ca.pem").read_text())
    run("openssl", "rehash", folder / "hashed")


def lay_out(www, packages):
    records = {}
    for package in packages:
        folder = www / (
            "conda-forge/linux-64" if package.kind == "conda" else f"simple/{package.name}"
        )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / package.file).write_bytes(package.data)
        if package.kind == "conda":
            records[package.file] = package.lock_entry(build="0", build_number=0, depends=[])
        else:
            page = f'<a href="{package.file}#sha256={package.sha256}">{package.file}</a>'
            (folder / "index.html").write_text(page)
            (folder / "index.html.gz").write_bytes(gzip.compress(page.encode()))
    (www / "conda-forge/noarch").mkdir()
    for subdir, found in (("linux-64", records), ("noarch", {})):
        (www / f"conda-forge/{subdir}/repodata.json").write_text(
            json.dumps({"info": {"subdir": subdir}, "packages": found})
        )


def nginx(case, folder, packages):
    """Serves the packages over TLS, under one path for each way to be let in. Returns HOST:PORT."""
    port = free_port()
    make_certificates(folder)
    lay_out(folder / "www", packages)
    (folder / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")
    (folder / "nginx.conf").write_text(
        NGINX.format(folder=folder, port=port, token=TOKEN, proxy_address=PROXY_ADDRESS)
    )
    start(case, port, "nginx", "-e", folder / "nginx.log", "-c", folder / "nginx.conf")
    return f"127.0.0.1:{port}"


def proxy(case, folder):
    """Returns the proxy's URL, with its login. It reaches nothing but loopback."""
    port = free_port()
    (folder / "allowed").write_text("^127\\.0\\.0\\.1$\n")
    (folder / "proxy.conf").write_text(
        f"Listen 127.0.0.1\nPort {port}\nBind {PROXY_ADDRESS}\nBasicAuth {USER} {TOKEN}\n"
        f'Filter "{folder}/allowed"\nFilterDefaultDeny Yes\n'
    )
    start(case, port, "tinyproxy", "-d", "-c", folder / "proxy.conf")
    return f"http://{USER}:{TOKEN}@127.0.0.1:{port}"


def devpi(case, folder, wheel):
    """Returns the URL of an index that holds the wheel, and mirrors nothing."""
    port, programs, data = free_port(), SITE / "devpi/bin", ["--serverdir", folder / "devpi"]
    run(programs / "devpi-init", *data, "--no-root-pypi")
    start(
        case,
        port,
        programs / "devpi-server",
        *data,
        "--offline-mode",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    )
    (folder / wheel.file).write_bytes(wheel.data)
    for words in (
        ["use", f"http://127.0.0.1:{port}"],
        ["login", "root", "--password="],
        ["index", "-c", "lab", "bases="],
        ["use", "root/lab"],
        ["upload", folder / wheel.file],
    ):
        run(programs / "devpi", "--clientdir", folder / "client", *words, env={"HOME": folder})
    return f"http://127.0.0.1:{port}/root/lab"
