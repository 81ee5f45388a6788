"""What tfbundle takes from pip and conda. tests/mirrors tries the same with real servers."""

import base64
import gzip
import json
import os
import shutil

from support import packages
from support.case import Case, needs
from support.server import Server, certificate

LOGIN = "Basic " + base64.b64encode(b"lab:s3cret").decode()


class Pages(Case):
    def setUp(self):
        super().setUp()
        self.wheel = packages.wheel("a", {"a.py": ""})
        self.recipe(self.wheel)

    def fetch(self, **options):
        shutil.rmtree(self.folder / "got", ignore_errors=True)
        return self.tfbundle("fetch", "lab.json", "-o", "got", **options)

    def test_links_that_pip_follows(self):
        name, with_login = self.wheel.file, self.server.url.replace("//", "//lab:s3cret@")
        for page, wanted in (
            (f'<BASE href="/other/"><a href="{name}">', (f"/other/{name}", None)),
            (f'<a href="/my filés/{name}">', (f"/my filés/{name}", None)),
            (f'<a href="{with_login}/files/{name}">', (f"/files/{name}", LOGIN)),
        ):
            self.server.faults["a"] = [
                lambda handler, page=page: handler.answer(
                    200, gzip.compress(page.encode()), Content_Encoding="gzip"
                )
            ]
            self.fetch()
            path, headers = self.server.requests[-1]
            self.assertEqual(wanted, (path, headers["Authorization"]))

    def test_a_mirror_in_a_folder_with_an_odd_name(self):
        page = self.folder / "my #1 mirror 100%/a/index.html"
        page.parent.mkdir(parents=True)
        page.write_text(f'<a href="../../files/{self.wheel.file}">')
        self.fetch(env={"TFBUNDLE_PYPI_URL": page.parents[1]})
        self.assertEqual([], self.server.requests)

    def test_a_proxys_refusal_is_named_and_a_passing_one_is_tried_again(self):
        class Refusing(self.server.RequestHandlerClass):
            def do_CONNECT(handler):
                handler.answer(answers.pop(0))

        answers, self.server.RequestHandlerClass = [503, 407], Refusing
        env = {"TFBUNDLE_PYPI_URL": "https://127.0.0.1:9/simple", "https_proxy": self.server.url}
        self.assertSays(self.fetch(env=env, status=1).stderr, "the proxy refused", "HTTP 407")
        self.assertEqual([], answers)


class Asking(Case):
    def setUp(self):
        super().setUp()
        self.ca, both = certificate(self.folder)
        self.mirror = Server(self.files, both)
        self.addCleanup(self.mirror.stop)
        self.recipe(packages.conda("a", {"a": ""}), packages.wheel("b", {"b.py": ""}))
        self.address = self.mirror.url.replace("//", "//lab:s3cret@")

    def fetch_with(self, name, text, **env):
        (self.folder / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "home" / name).write_text(text)
        found = self.tfbundle("sources", "--json", env=env).stdout
        # A setting that was missed must fail here, before anything turns to a public URL.
        for registry in ("pypi", "conda"):
            self.assertIn("127.0.0.1", json.loads(found)[registry]["value"])
        said = self.tfbundle("fetch", "lab.json", "-o", "got", env=env).stderr
        self.assertNotIn("s3cret", found + said)
        self.assertEqual({LOGIN}, {headers["Authorization"] for _, headers in self.mirror.requests})

    @needs("pip3")
    def test_pips_index_login_and_certificate(self):
        tools = {name: os.environ.get(name) for name in ("PATH", "PYENV_ROOT")}
        text = f"[global]\nindex-url = {self.address}/simple\ncert = {self.ca}\n"
        self.fetch_with(
            ".config/pip/pip.conf", text, TFBUNDLE_PYPI_URL=None, FORCE_COLOR=1, **tools
        )

    def condarc(self):
        channels = f"channels: # ours\r\n- '{self.address}/conda-forge/'\r\n"
        return f"\ufeff{channels}ssl_verify: {self.ca}\r\n"

    def test_condarc_without_any_tool(self):
        self.fetch_with(".condarc", self.condarc(), TFBUNDLE_CONDA_URL=None, PATH=self.files)

    @needs("micromamba")
    def test_a_password_that_micromamba_hides(self):
        (self.files / "micromamba").symlink_to(shutil.which("micromamba"))
        self.fetch_with(".condarc", self.condarc(), TFBUNDLE_CONDA_URL=None, PATH=self.files)
