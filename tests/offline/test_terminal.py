"""What people see: widths, colour, progress, --quiet, --dry-run, guesses and the prompt."""

import re
import shutil
import time

from support import packages
from support.case import TFBUNDLE, Case
from support.terminal import on_terminal, screen_of


class TerminalCase(Case):
    def watch(self, *arguments, env=None, **options):
        env = {**self.env, **(env or {})}
        return on_terminal(TFBUNDLE, *arguments, env=env, cwd=self.folder, **options)


class Layout(TerminalCase):
    def test_help_and_tables_fit_the_terminal(self):
        names = re.findall(r"(?m)^  (\w+)  +[A-Z]", self.tfbundle("--help").stdout)
        self.assertIn("why", names)
        commands = [["--help"], *([name, "--help"] for name in names), ["list"]]
        commands += [
            ["list", "--gpu", "V100", "--driver", "470.82"],
            ["show", "tf-2.12-cuda11.8-lab"],
        ]
        for command in commands:
            outputs = [(80, self.tfbundle(*command).stdout.splitlines())]
            outputs += [(n, screen_of(self.watch(*command, columns=n))) for n in (80, 120)]
            for width, lines in outputs:
                self.assertEqual([], [line for line in lines if len(line) > width], command)

    def test_a_wider_terminal_gets_more_columns(self):
        narrow, wide = (screen_of(self.watch("list", columns=n))[0].split() for n in (80, 120))
        self.assertLess(set(narrow), set(wide))

    def test_options_come_in_groups(self):
        said = self.tfbundle("build", "--help").stdout
        self.assertRegex(said, r"(?s)\nNodes:\n +--driver.*\nOutput:\n +--dry-run")

    def test_colour_is_for_terminals_that_want_it(self):
        command = ("list", "--gpu", "7.5")
        self.assertSays(self.watch(*command), "\x1b[32myes", "\x1b[31mno")
        self.assertIn("\x1b[31mtfbundle: ", self.watch("nonsense"))
        for said in (
            self.watch(*command, env={"NO_COLOR": "1"}),
            self.watch(*command, env={"TERM": "dumb"}),
            self.tfbundle(*command).stdout,
        ):
            self.assertNotIn("\x1b", said)

    def test_a_guess_from_another_tool_gets_our_command(self):
        for guess, ours in {
            "install": "add PACKAGE",
            "sync": "build",
            "shell": "run bash",
            "update": "build -P PACKAGE",
            "info": "show",
            "tree": "show",
        }.items():
            self.assertIn(f": tfbundle {ours}", self.tfbundle(guess, "x", status=2).stderr)


class Steps(TerminalCase):
    def setUp(self):
        super().setUp()
        self.package = packages.conda("a", {"share/a": ""})
        self.recipe(self.package)

    def slow_down(self):
        def answer(handler):
            time.sleep(2)
            handler.answer(200, self.package.data)

        self.server.faults[self.package.file] = [answer]

    def test_a_long_step_shows_its_progress_and_leaves_its_time(self):
        self.slow_down()
        shown = self.watch("build", "lab.json")
        self.assertRegex(shown, r"\[ +\] 0 B of \d+ B, 1\.\d s")
        screen = "\n".join(screen_of(shown))
        self.assertRegex(screen, r"(?s)Installing 1 package.* \d+\.\d s\n.*Built ")
        self.assertNotIn("[", screen)

    def test_a_log_gets_the_time_and_no_control_bytes(self):
        self.slow_down()
        said = self.build().stderr
        self.assertRegex(said, r"(?s)Installing 1 package\n.*  took \d+\.\d s\n")
        self.assertNotIn("\x1b", said)

    def test_quiet_leaves_only_results_and_errors(self):
        self.slow_down()
        self.assertEqual("", self.watch("build", "lab.json", "--quiet"))
        self.assertIn("a bundle already", self.tfbundle("build", "lab.json", "-q", status=1).stderr)
        self.assertIn("RECIPE", self.tfbundle("list", "-q").stdout)

    def test_a_dry_run_downloads_and_writes_nothing(self):
        said = self.build("--dry-run").stderr
        self.assertSays(said, "in 1 of 1 file", f"Would build {self.bundle}")
        self.assertIn("Would write new.json", self.tfbundle("new", "new", "--dry-run").stdout)
        self.assertEqual([], self.server.requests)
        left = {path.name for path in self.folder.iterdir()}
        self.assertEqual({"files", "lab.json", "lab.lock.json"}, left)

    def test_activation_marks_the_prompt_until_it_ends(self):
        self.build()
        for shell, ending, setup, show in (
            (["bash", "--norc"], "", "PS1='P> '", 'echo "@$PS1@"'),
            (["zsh", "-f"], "", "PS1='P> '", 'echo "@$PS1@"'),
            (["dash"], "", "PS1='P> '", 'echo "@$PS1@"'),
            (["tcsh", "-f"], ".csh", "set prompt = 'P> '", 'echo "@${prompt}@"'),
            (
                ["fish", "-N"],
                ".fish",
                "function fish_prompt; echo 'P> '; end",
                "echo @(fish_prompt)@",
            ),
        ):
            with self.subTest(shell):
                if not shutil.which(shell[0]):
                    self.skipTest(f"not installed: {shell[0]}")
                enter = f"{'.' if shell == ['dash'] else 'source'} out/bin/activate{ending}"
                typed = "\n".join([setup, enter, enter, show, "deactivate", show, "exit\n"])
                env = {**self.env, "TERM": "dumb"}
                shown = on_terminal(*shell, "-i", env=env, typed=typed, cwd=self.folder)
                self.assertEqual(["(lab) ", ""], re.findall(r"@((?:\(lab\) )*)P> @", shown), shown)
