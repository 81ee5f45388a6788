"""Bad servers and bad links. test_download.py has the everyday cases."""

import base64
import email.utils
import random
import threading
import time

from support import packages
from support.case import Case
from support.server import Server

SMALL = packages.conda("small", {"share/a": random.Random(1).randbytes(2000)})
WHEEL = packages.wheel("thing", {"thing.py": ""})


def cut_after(count):
    return lambda handler: handler.answer(200, SMALL.data[:count], length=len(SMALL.data))


def redirect(url):
    return lambda handler: handler.answer(302, Location=url)


class NetworkCase(Case):
    def stored(self):
        return {path.name: path.read_bytes() for path in self.store.glob("downloads/*")}

    def another_host(self):
        other = Server(self.files, address="127.0.0.2")
        self.addCleanup(other.stop)
        return other


class Transfers(NetworkCase):
    def test_a_cut_at_any_byte_then_206_200_or_416(self):
        """Six files travel at once, which hides the wait before each second try."""
        size = len(SMALL.data)
        cuts = [0, 1, size - 1, *random.Random(2).sample(range(size), 13)]
        then = ([], [cut_after(size)], [lambda handler: handler.answer(416)])
        offered = []
        for number, (cut, answers) in enumerate((cut, a) for cut in cuts for a in then):
            data = SMALL.data + b"%d" % number
            package = packages.Package("conda", f"p{number}", "1", f"p{number}-1-0.tar.bz2", data)
            faults = [lambda h, d=data, c=cut: h.answer(200, d[:c], length=len(d))]
            if answers is then[1]:
                faults.append(lambda h, d=data: h.answer(200, d))
            if answers is then[2] and cut:
                faults += answers
            self.server.faults[package.file] = faults
            offered.append(package)
        self.recipe(*offered)
        self.build()
        self.assertEqual({package.sha256: package.data for package in offered}, self.stored())
        self.assertEqual([], [name for name, left in self.server.faults.items() if left])

    def test_a_206_from_the_wrong_place_starts_over(self):
        self.recipe(SMALL)
        self.server.faults[SMALL.file] = [cut_after(500), lambda h: h.answer(206, SMALL.data[7:])]
        self.build()
        self.assertEqual({SMALL.sha256: SMALL.data}, self.stored())

    def test_a_stall_is_given_up_and_resumed(self):
        over = threading.Event()
        self.addCleanup(over.set)
        self.recipe(SMALL)
        self.server.faults[SMALL.file] = [lambda h: (cut_after(1)(h), over.wait())]
        self.assertIn("stalled for 1 s", self.build(env={"TFBUNDLE_STALL_SECONDS": 1}).stderr)
        self.assertEqual("bytes=1-", self.server.requests[-1][1]["Range"])

    def test_retry_after_is_obeyed_unless_it_is_too_long(self):
        self.recipe(SMALL)
        tomorrow = email.utils.formatdate(time.time() + 86400, usegmt=True)
        self.server.faults[SMALL.file] = [lambda h: h.answer(429, Retry_After=tomorrow)]
        self.refuse("asked to come back in 86", "HTTP 429")
        self.server.faults[SMALL.file] = [lambda h: h.answer(503, Retry_After="1")]
        self.assertIn("HTTP 503; trying again in 1 s", self.build().stderr)

    def test_redirects_are_followed_but_not_in_circles_or_to_files(self):
        self.recipe(SMALL)
        self.server.faults[SMALL.file] = [redirect(SMALL.file)] * 11
        self.refuse("redirects more than 10 times")
        self.server.faults[SMALL.file] = [redirect((self.files / SMALL.file).as_uri())]
        self.refuse("cannot be had", "file")
        self.server.faults[SMALL.file] = [redirect(f"{self.another_host().url}/{SMALL.file}")]
        self.build()

    def test_a_body_longer_than_the_lock_says_is_not_kept(self):
        self.recipe(SMALL)
        for extra, words in ((1, "wrong content"), (8 << 20, "far more than")):
            self.server.faults[SMALL.file] = [
                lambda h, n=extra: h.answer(200, SMALL.data + bytes(n))
            ]
            self.refuse(words)
            self.assertEqual({}, self.stored())


class Indexes(NetworkCase):
    def setUp(self):
        super().setUp()
        self.recipe(packages.python_double(), WHEEL)

    def test_links_are_relative_to_where_a_redirect_led(self):
        other = self.another_host()
        for other.json_index in (False, True):
            self.server.faults["thing"] = [redirect(f"{other.url}/simple/thing/")]
            self.build("--force", "--cache", f"store-{other.json_index}")
            self.assertEqual(f"/files/{WHEEL.file}", other.requests.pop()[0])

    def test_a_login_page_or_an_endless_page_in_its_place(self):
        for page, words in ((b"<form>", "login page"), (bytes(33 << 20), "larger than 32")):
            self.server.faults["thing"] = [lambda h, page=page: h.answer(200, page)]
            self.refuse(words)


class Credentials(NetworkCase):
    def logins(self, server):
        sent = {headers["Authorization"] for _, headers in server.requests} - {None}
        return {base64.b64decode(header.split()[1]).decode() for header in sent}

    def test_they_never_follow_a_redirect_or_reach_any_file(self):
        self.recipe(SMALL)
        (self.folder / "home").mkdir()
        in_address = self.env["TFBUNDLE_CONDA_URL"].replace("://", "://user:secret@")
        for url, netrc in ((in_address, ""), (self.env["TFBUNDLE_CONDA_URL"], "127.0.0.1")):
            (self.folder / "home/.netrc").write_text(
                f"machine {netrc or 'none'} login user password secret\n"
            )
            other = self.another_host()
            self.server.requests.clear()
            self.server.faults[SMALL.file] = [redirect(f"{other.url}/{SMALL.file}")]
            options = ["--force", "--json", "--cache", f"store-{netrc}"]
            result = self.build(*options, env={"TFBUNDLE_CONDA_URL": url})
            self.assertEqual(
                ({"user:secret"}, set()), (self.logins(self.server), self.logins(other))
            )
            self.assertEqual(1, len(other.requests))
            self.assertNotIn("secret", result.stdout + result.stderr)
            for path in filter(lambda path: path.is_file(), self.bundle.rglob("*")):
                self.assertNotIn(b"secret", path.read_bytes())

    def test_no_form_of_them_is_shown_in_a_failure(self):
        self.recipe(SMALL)
        url = self.server.url
        self.server.faults["login"] = [lambda h: h.answer(200, b"<html>", Content_Type="text/html")]
        for env, fault, words in (
            ({"TFBUNDLE_CONDA_URL": f"{url}/t/secret/c"}, lambda h: h.answer(401), "~/.netrc"),
            ({"TFBUNDLE_CONDA_URL": url.replace("://", "://u:sec/secret@")}, None, "***@"),
            ({}, redirect(f"{url}/login?token=secret"), "login?token=***"),
            ({"http_proxy": url.replace("://", "://u:secret@")}, lambda h: h.answer(407), "proxy"),
        ):
            self.server.faults[SMALL.file] = [fault]
            self.assertNotIn("secret", self.refuse(words, env=env))
