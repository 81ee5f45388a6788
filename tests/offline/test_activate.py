"""Activation in every shell, and tfbundle-run."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from support import packages
from support.case import Case, needs, run, variables_of

# Each shell would act on some of these characters.
AWKWARD = 'it\'s  a "$(touch pwned)" `touch pwned` !x \\ *?[a] {b,c} %d é'
NOISE = ("_", "SHLVL", "A", "B")


class Activated(Case):
    def setUp(self):
        super().setUp()
        self.recipe(packages.conda("a", {"share/a": "a"}))
        self.build()
        self.a = shutil.copytree(self.bundle, self.folder / AWKWARD)
        self.b = self.bundle
        self.start = {"PATH": "/usr/bin:/bin", "A": self.a, "B": self.b, "HOME": self.folder}


class Shell:
    """Tests for every shell. `activate` has a {} for the name of the bundle's variable."""

    prelude = ""

    def steps(self, *commands, **env):
        """The environment before the first command and after each."""
        lines = [self.prelude]
        for command in ("", *commands):
            lines += [self.activate.format(command) if command in ("A", "B") else command]
            lines += ["/usr/bin/env", "echo '======'"]
        (self.folder / "script").write_text("\n".join(lines) + "\n")
        program, *flags = self.command.split()
        result = run(
            shutil.which(program), *flags, "script", env={**self.start, **env}, cwd=self.folder
        )
        self.assertEqual("", result.stderr)
        self.assertFalse((self.folder / "pwned").exists())
        found = [variables_of(part) for part in result.stdout.split("======\n")[:-1]]
        return [
            {name: value for name, value in step.items() if name not in NOISE} for step in found
        ]

    def test_it_sets_the_paths_and_deactivate_restores_them(self):
        for env in (
            {},
            {"LD_LIBRARY_PATH": ""},
            {"LD_LIBRARY_PATH": "/site/lib", "CUDA_HOME": "/site"},
        ):
            before, active, after = self.steps("A", "deactivate", **env)
            rest = ":/site/lib" if "CUDA_HOME" in env else ""
            self.assertEqual(f"{self.a}/bin:{before['PATH']}", active["PATH"])
            self.assertEqual(f"{self.a}/lib64{rest}", active["LD_LIBRARY_PATH"])
            self.assertEqual(str(self.a), active["CUDA_HOME"])
            self.assertEqual(before, after)

    def test_it_can_be_repeated_and_nested(self):
        before, a, again, b, back, after = self.steps("A", "A", "B", "deactivate", "deactivate")
        self.assertEqual(f"{self.b}/bin:{a['PATH']}", b["PATH"])
        self.assertEqual([a, a, before], [again, back, after])

    def test_later_changes_survive_and_a_job_gets_the_bundle_first_again(self):
        _, active = self.steps("A")
        inherited = {**active, "PATH": "/module/bin:" + active["PATH"], "CUDA_HOME": "/module"}
        _, again, after = self.steps("A", "deactivate", **inherited)
        self.assertEqual(f"{self.a}/bin:/module/bin:/usr/bin:/bin", again["PATH"])
        self.assertEqual("/module/bin:/usr/bin:/bin", after["PATH"])


@needs("bash")
class Bash(Shell, Activated):
    command, prelude, activate = "bash", "set -eu", 'source "${}/bin/activate"'

    def test_a_virtual_environments_deactivate_comes_back(self):
        *_, last = self.steps("deactivate() { export OUTER=ran; }", "A", "deactivate", "deactivate")
        self.assertEqual("ran", last["OUTER"])

    def test_through_a_link_and_from_its_own_folder(self):
        (self.folder / "link").symlink_to(self.a / "bin/activate")
        _, inside, linked = self.steps('cd "$B/bin"; source activate', "cd; source ./link")
        self.assertEqual([str(self.a), str(self.b)], [linked["CUDA_HOME"], inside["CUDA_HOME"]])


@needs("zsh")
class Zsh(Shell, Activated):
    command, prelude, activate = "zsh -f", "set -eu", 'source "${}/bin/activate"'


@needs("dash")
class Dash(Shell, Activated):
    command, prelude, activate = "dash", "set -eu", '. "${}/bin/activate"'


@needs("dash")
class DashEval(Dash):
    activate = 'eval "$("${}/bin/tfbundle-run" --print-env dash)"'


@needs("fish")
class Fish(Shell, Activated):
    command, activate = "fish --no-config", 'source "${}/bin/activate.fish"'

    def setUp(self):
        super().setUp()
        # In the C locale fish cannot source any file whose path is not ASCII.
        self.start["LANG"] = "C.UTF-8"


@needs("tcsh")
class Tcsh(Shell, Activated):
    command, activate = "tcsh -f -e", "source ${}:q/bin/activate.csh"


@needs("tcsh")
class TcshOnABusyNode(Activated):
    def test_activation_never_ends_a_script_that_stops_at_errors(self):
        # It guards against a race, which needs many tries that compete for the cores.
        (self.folder / "script").write_text("source $B:q/bin/activate.csh\nprintenv CUDA_HOME\n")

        def activate(_):
            result = run("tcsh", "-f", "-e", "script", env=self.start, cwd=self.folder)
            return result.stdout.splitlines()[-1]

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual({str(self.b)}, set(pool.map(activate, range(300))))


@needs("tcsh")
class TcshEval(Tcsh):
    activate = 'cd ${}:q\neval "`bin/tfbundle-run --print-env tcsh`"\ncd $HOME'


class Run(Activated):
    def test_it_activates_and_passes_arguments_and_status_through(self):
        script = 'echo "$CUDA_HOME|$1"; exit 7'
        result = run(
            self.a / "bin/tfbundle-run",
            "sh",
            "-c",
            script,
            "sh",
            "a  b",
            status=7,
            env={"PATH": None},
        )
        self.assertEqual(f"{self.a}|a  b\n", result.stdout)

    def test_mistakes_are_explained(self):
        program = self.b / "bin/tfbundle-run"
        self.assertIn("cannot run 'nonesuch'", run(program, "nonesuch", status=127).stderr)
        self.assertIn("--help", run(program, status=2).stderr)
        self.assertIn("name a shell", run(program, "--print-env", "cmd", status=2).stderr)
        os.rename(self.b, self.folder / "a:b")
        self.assertIn("colon", run(self.folder / "a:b/bin/tfbundle-run", "true", status=1).stderr)
