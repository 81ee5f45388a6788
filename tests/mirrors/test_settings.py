"""Where the real pip, uv, micromamba or conda works, tfbundle works with the same settings."""

import json
import os
import shutil

from support import mirrors, packages
from support.case import Case, needs, run, write_locked
from support.mirrors import LOGIN, PASSWORD, SITE, TOKEN, USER

WHEEL, PYTHON, PIP = (
    packages.wheel("demo", {"demo.py": ""}),
    packages.python_double("3.11.9"),
    packages.conda("pip", {"share/pip": ""}),
)

PIP_CONF = ".config/pip/pip.conf"


@needs("uv", "micromamba", "pip3")
class MirrorCase(Case):
    def setUp(self):
        super().setUp()
        self.site, self.home = self.folder / "site", self.folder / "home"
        self.site.mkdir()
        self.host = mirrors.nginx(self, self.site, [WHEEL, PYTHON, PIP])
        self.ca = self.site / "ca.pem"
        for package in (WHEEL, PYTHON, PIP):
            self.server.offer(package)
        self.tools = self.folder / "bin"
        self.tools.mkdir()
        # The programs themselves, and not a version manager's scripts, which need a whole PATH.
        python = run(
            "python3", "-c", "import sys; print(sys.executable)", env=os.environ
        ).stdout.strip()
        (self.tools / "python3").write_text(f'#!/bin/sh\nexec "{python}" "$@"\n')
        (self.tools / "pip").write_text(f'#!/bin/sh\nexec "{python}" -m pip "$@"\n')
        for name in ("python3", "pip"):
            (self.tools / name).chmod(0o755)
        for name in ("uv", "micromamba"):
            (self.tools / name).symlink_to(shutil.which(name))
        self.env.update(PATH=self.tools, PIP_DISABLE_PIP_VERSION_CHECK=1, PIP_RETRIES=0)

    def configure(self, files):
        """Starts afresh, with these files in the home directory."""
        for folder in (self.home, self.store, self.folder / "got"):
            shutil.rmtree(folder, ignore_errors=True)
        for name, text in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
            (self.home / name).chmod(0o600)

    def peer(self, *command, env=None, **options):
        return run(*command, env={**self.env, **(env or {})}, cwd=self.folder, **options)

    def check(self, env=None, lock=True):
        """Locks and then fetches with an empty store, and looks for secrets in what that left."""
        said = [self.tfbundle("sources", "--json", env=env)]
        found = json.loads(said[0].stdout)
        # A setting that was missed must fail here, before anything turns to a public URL.
        for registry in ("pypi", "conda"):
            self.assertIn("127.0.0.1", found[registry]["value"])
        keys = {"conda": ["python=3.11"], "pip": ["demo"]}
        write_locked(self.folder / "lab.json", keys, [WHEEL.lock_entry(), PYTHON.lock_entry()])
        if lock:
            (self.folder / "lab.lock.json").unlink()
            said.append(self.tfbundle("lock", "lab.json", env=env))
        said.append(
            self.tfbundle("fetch", "lab.json", "-o", "got", "--cache", "got/store", env=env)
        )
        self.assertEqual(WHEEL.data, (self.folder / "got" / WHEEL.file).read_bytes())
        text = (self.folder / "lab.lock.json").read_text() + "".join(
            result.stdout + result.stderr for result in said
        )
        self.assertNoSecret(text)
        return text

    def assertNoSecret(self, text):
        for secret in (PASSWORD.split("@")[0], TOKEN):
            self.assertNotIn(secret, text)


class Pip(MirrorCase):
    def setUp(self):
        super().setUp()
        self.env["TFBUNDLE_PYPI_URL"] = None

    def index(self, path, login=""):
        return f"https://{login}{self.host}/{path}/simple"

    def test_pips_settings(self):
        def conf(path, more="", login="", section="global"):
            text = f"[{section}]\nindex-url = {self.index(path, login)}\n{more}\n"
            return {PIP_CONF: text}

        cert, netrc = f"cert = {self.ca}", f"machine 127.0.0.1 login {USER} password {PASSWORD}\n"
        proxy = mirrors.proxy(self, self.site)
        for name, files, env in (
            (
                "a CA",
                conf("open", cert),
                {"FORCE_COLOR": 1, "SSL_CERT_FILE": "/etc/ssl/certs/ca-certificates.crt"},
            ),
            ("a directory of CAs", conf("open"), {"REQUESTS_CA_BUNDLE": self.site / "hashed"}),
            ("a trusted host", conf("open", "trusted-host =\n  other.invalid\n  127.0.0.1"), {}),
            ("a gzipped page", conf("zipped", cert), {}),
            ("a login", conf("login", cert, f"{LOGIN}@"), {}),
            (".netrc", {**conf("login", cert), ".netrc": netrc}, {}),
            ("NETRC", {**conf("login", cert), "logins": netrc}, {"NETRC": self.home / "logins"}),
            (
                "a client's certificate",
                conf("client", f"{cert}\nclient-cert = {self.site}/both.pem"),
                {},
            ),
            ("a proxy", conf("inner", f"{cert}\nproxy = {proxy}"), {}),
            ("a proxy's variable", conf("inner", cert), {"HTTPS_PROXY": proxy}),
            (
                "variables",
                {},
                {"PIP_INDEX_URL": self.index("login", f"{LOGIN}@"), "PIP_CERT": self.ca},
            ),
            ("one command's section", conf("open", cert, section="install"), {}),
        ):
            with self.subTest(name):
                self.configure(files)
                self.peer(
                    "pip", "install", "--no-deps", "--target", self.home / "target", "demo", env=env
                )
                self.check(env)

    def test_uvs_settings_count_where_pip_has_no_index(self):
        table = '[[index]]\nname = "my-site"\nurl = "{}"\ndefault = true\n'
        login = {"UV_INDEX_MY_SITE_USERNAME": USER, "UV_INDEX_MY_SITE_PASSWORD": PASSWORD}
        for name, text, env in (
            ("a table", table.format(self.index("login", f"{LOGIN}@")), {}),
            ("a login in variables", table.format(self.index("login")), login),
            ("the older key", f'[pip]\nindex-url = "{self.index("open")}"\n', {}),
            ("a variable", "", {"UV_DEFAULT_INDEX": self.index("login", f"{LOGIN}@")}),
        ):
            with self.subTest(name):
                self.configure({".config/uv/uv.toml": text})
                env = {**env, "SSL_CERT_FILE": self.ca}
                self.peer("uv", "pip", "compile", "-", input="demo", env=env)
                self.check(env)

    def test_devpi_with_and_without_its_simple_folder(self):
        index = mirrors.devpi(self, self.site, WHEEL)
        for url in (index, f"{index}/+simple/"):
            self.configure({PIP_CONF: f"[global]\nindex-url = {url}\n"})
            self.peer("pip", "download", "--no-deps", "-d", self.home, "demo")
            self.check()

    def test_no_wheelhouse_or_constraint_enters_a_lock(self):
        self.server.offer(packages.wheel("demo", {"demo.py": "site"}, "1.0+site"))
        self.server.offer(packages.wheel("demo", {"demo.py": "newer"}, "2.0"))
        extra, limits = f"{self.server.url}/simple", self.folder / "limits.txt"
        limits.write_text("demo>1\n")
        pip = f"[global]\nindex-url = {self.index('open')}\ncert = {self.ca}\n"
        pip += f"find-links = {self.files}\nconstraint = {limits}\n"
        self.configure({PIP_CONF: pip, ".config/uv/uv.toml": f'[[index]]\nurl = "{extra}"\n'})
        text = self.check({"UV_INDEX": extra, "UV_CONSTRAINT": limits, "PIP_NO_BINARY": ":all:"})
        self.assertSays(text, WHEEL.sha256, "find-links, constraint")

    def test_failures_name_the_cause_and_no_password(self):
        proxy = mirrors.proxy(self, self.site)
        write_locked(self.folder / "lab.json", {}, [WHEEL.lock_entry()])
        (self.folder / "new.json").write_text(
            '{"format": 1, "conda": ["python=3.11"], "pip": ["demo"]}'
        )
        for index, more, words in (
            (self.index("login", f"other:{TOKEN}@"), f"cert = {self.ca}", ["HTTP 401"]),
            (
                self.index("inner"),
                f"cert = {self.ca}\nproxy = {proxy.replace(USER, 'other')}",
                ["the proxy refused"],
            ),
            (self.index("login", f"{LOGIN}@"), "", ["TFBUNDLE_CA_FILE"]),
        ):
            self.configure({PIP_CONF: f"[global]\nindex-url = {index}\n{more}\n"})
            said = self.tfbundle("fetch", "lab.json", "-o", "got", status=1).stderr
            self.assertSays(said, *words)
            self.assertNoSecret(
                said
                + self.tfbundle("lock", "new.json", env={"UV_HTTP_RETRIES": 0}, status=1).stderr
            )

    def test_a_recipes_own_address_borrows_pips_proxy_and_a_chosen_mirror_may_go_without(self):
        proxy = mirrors.proxy(self, self.site)
        self.configure({PIP_CONF: f"[global]\ncert = {self.ca}\nproxy = {proxy}\n"})
        own = {
            "name": "demo",
            "version": "1.0",
            "url": f"{self.index('inner')}/demo/{WHEEL.file}",
            "sha256": WHEEL.sha256,
        }
        env = self.server.variables()
        write_locked(
            self.folder / "lab.json",
            {"files": [own]},
            [WHEEL.lock_entry(kind="url", url=own["url"])],
        )
        self.tfbundle("fetch", "lab.json", "-o", "got", env=env)
        self.configure({PIP_CONF: f"[global]\nproxy = 127.0.0.1:{mirrors.free_port()}\n"})
        self.check(env, lock=False)


class Conda(MirrorCase):
    def setUp(self):
        super().setUp()
        self.env["TFBUNDLE_CONDA_URL"] = None

    def settings(self):
        """Yields a name, a .condarc, and the channel that a user would then ask for."""
        base, ca = f"https://{self.host}", f"ssl_verify: {self.ca}\n"
        login, proxy = f"https://{LOGIN}@{self.host}/login", mirrors.proxy(self, self.site)
        yield "an alias", f"channel_alias: {base}/open\n{ca}", "conda-forge"
        yield "no checks", f"channel_alias: {base}/open\nssl_verify: false\n", "conda-forge"
        yield "a login", f"channel_alias: {login}\n{ca}", "conda-forge"
        yield "a token", f"channel_alias: {base}/t/{TOKEN}\n{ca}", "conda-forge"
        yield "a custom channel", f"custom_channels:\n  conda-forge: {login}\n{ca}", "conda-forge"
        yield (
            "a multichannel",
            f"custom_multichannels:\n  conda-forge:\n    - {login}/conda-forge\n{ca}",
            "conda-forge",
        )
        yield (
            "a list",
            f"channels:\n  - {base}/t/{TOKEN}/conda-forge\n{ca}",
            f"{base}/t/{TOKEN}/conda-forge",
        )
        yield (
            "a variable",
            f"channels:\n  - https://${{MY_LOGIN}}@{self.host}/login/conda-forge\n{ca}",
            f"{login}/conda-forge",
        )
        yield (
            "a proxy",
            f"channel_alias: {base}/inner\nproxy_servers:\n  https: {proxy}\n{ca}",
            "conda-forge",
        )

    def each_setting(self, peer=None, env=None, lock=False):
        env = {"MY_LOGIN": LOGIN, **(env or {})}
        for name, text, channel in self.settings():
            with self.subTest(name):
                self.configure({".condarc": text})
                if peer:
                    self.peer(
                        *peer,
                        "--override-channels",
                        "-c",
                        channel,
                        "python",
                        env={**env, "CONDA_PKGS_DIRS": self.home / "pkgs"},
                    )
                self.check(env, lock)

    def test_micromambas_settings(self):
        self.each_setting(
            ["micromamba", "create", "--dry-run", "-y", "-p", self.home / "env"], lock=True
        )

    def test_condas_settings(self):
        (self.tools / "micromamba").unlink()
        conda = SITE / "conda/bin/conda"
        self.each_setting([conda, "search"], {"CONDA_EXE": conda})
        client = f"ssl_verify: {self.ca}\nclient_ssl_cert: {self.site}/client.pem\n"
        client += f"client_ssl_cert_key: {self.site}/client.key\n"
        self.configure({".condarc": f"channel_alias: https://{self.host}/client\n{client}"})
        self.assertIn("reported by conda", self.check({"CONDA_EXE": conda}, lock=False))

    def test_condarc_with_no_tool_on_path(self):
        (self.tools / "micromamba").unlink()
        self.each_setting()

    def test_micromambas_stored_logins(self):
        base = f"https://{self.host}"
        for path, words in (
            ("/login", ["--username", USER, "--password", PASSWORD]),
            ("/bearer", ["--bearer", TOKEN]),
            ("", ["--token", TOKEN]),
        ):
            with self.subTest(path):
                self.configure(
                    {".condarc": f"channel_alias: {base}{path}\nssl_verify: {self.ca}\n"}
                )
                self.peer("micromamba", "auth", "login", self.host, *words)
                self.check()

    def test_a_glibc_that_uv_does_not_know_yet(self):
        self.configure(
            {".condarc": f"channel_alias: https://{self.host}/open\nssl_verify: false\n"}
        )
        (self.folder / "lab.json").write_text(
            '{"format": 1, "glibc": "2.99", "conda": ["python=3.11"], "pip": ["demo"]}'
        )
        self.tfbundle("lock", "lab.json")
        self.assertIn(WHEEL.sha256, (self.folder / "lab.lock.json").read_text())
