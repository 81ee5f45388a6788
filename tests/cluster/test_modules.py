"""Shipped modulefiles under the real Lmod and Environment Modules."""

import itertools
import shutil

from support.case import run, variables_of
from support.cluster import LMOD, MODULES, PATH
from support.shipping import ShippingCase, id_of

SETTINGS = ("PATH", "LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "TFBUNDLE_ROOT")
ODD = 'it\'s "$(touch pwned)" `touch pwned` [exec touch pwned] 100% {'


class Modules(ShippingCase):
    def session(self, system, shell, *commands, **env):
        """The settings before the first command, and after each."""
        source = "." if shell in ("sh", "dash") else "source"
        steps = [f"{source} {system}/{shell.replace('dash', 'sh')}", *commands]
        script = self.folder / "script"
        script.write_text("".join(f"{step}\n/usr/bin/env\necho @@@@\n" for step in steps))
        env = {"PATH": PATH, "HOME": self.folder, "LMOD_IGNORE_CACHE": 1, **env}
        result = run(shell, script, env=env, cwd=self.folder)
        parts = map(variables_of, result.stdout.split("@@@@")[:-1])
        self.said = result.stderr
        return [{name: part.get(name) for name in SETTINGS} for part in parts]

    def flavours(self):
        """Lmod prefers the Lua file, so it also gets a copy of the directory without it."""
        modules, tcl = self.folder / "project/modulefiles", self.folder / "tcl"
        shutil.rmtree(tcl, ignore_errors=True)
        shutil.copytree(modules, tcl, ignore=shutil.ignore_patterns("*.lua"))
        return [(MODULES, modules), (LMOD, modules), (LMOD, tcl)]

    def test_load_activates_and_unload_restores_in_every_shell(self):
        self.tfbundle("ship", self.version(), "project")
        root = (self.folder / "project/lab/current").resolve()
        hosts = ({}, {"CUDA_HOME": "/apps/cuda", "LD_LIBRARY_PATH": "/apps/cuda/lib64"})
        shells = ("bash", "dash", "zsh", "fish", "tcsh")
        for (system, folder), shell, host in itertools.product(self.flavours(), shells, hosts):
            with self.subTest(system=system, folder=folder, shell=shell, host=host):
                commands = (f"module use {folder}", "module load lab", "module unload lab")
                _, before, loaded, after = self.session(system, shell, *commands, **host)
                script = f". {root}/bin/activate; /usr/bin/env"
                activated = variables_of(run("bash", "-c", script, env=before).stdout)
                self.assertEqual({name: activated[name] for name in SETTINGS}, loaded)
                self.assertEqual(before, after)

    def test_the_default_follows_ship_and_rollback_and_a_loaded_version_stays(self):
        ids = []
        for word in "123":
            ids.append(id_of(self.version(word)))
            self.tfbundle("ship", f"v{word}", "project")
        for back, wanted in ((False, ids[2]), (True, ids[1]), (True, ids[0])):
            if back:
                self.tfbundle("ship", "--rollback", "project/lab")
            for system, folder in self.flavours():
                commands = [f"module use {folder}", "module load lab", "module unload lab"]
                found = self.session(system, "bash", *commands, f"module load lab/{ids[1]}")
                self.assertEqual(f"{self.folder}/project/lab/{wanted}", found[2]["TFBUNDLE_ROOT"])
                self.assertTrue(found[4]["TFBUNDLE_ROOT"].endswith(ids[1]))

    def test_odd_paths_and_summaries_stay_text(self):
        summary = ODD + " ]===]) os.execute('touch pwned') --[["
        bundle = self.version(where=self.folder / ODD, summary=summary)
        for system, name in ((MODULES, "1"), (LMOD, "1"), (LMOD, "2.lua")):
            with self.subTest(system=system, name=name):
                self.tfbundle("emit", "modulefile", bundle, "-o", f"modules/lab/{name}")
                commands = (f"module whatis lab/{name[0]}", f"module load lab/{name[0]}")
                found = self.session(system, "bash", *commands, MODULEPATH=self.folder / "modules")
                refused = (system, name) == (LMOD, "1")
                self.assertEqual(None if refused else str(bundle), found[2]["CUDA_HOME"], self.said)
                self.assertIn("Lua modulefile" if refused else "100%", self.said)
                self.assertFalse((self.folder / "pwned").exists())

    def test_the_default_follows_current_under_an_odd_dest(self):
        ids = [id_of(self.version(word)) for word in "12"]
        for dest, system in itertools.product(("my envs", "josé"), (MODULES, LMOD)):
            for words, wanted in (
                (["v1", dest], 0),
                (["v2", dest], 1),
                (["--rollback", f"{dest}/lab"], 0),
            ):
                self.tfbundle("ship", *words)
                env = {"MODULEPATH": self.folder / dest / "modulefiles", "LANG": "C.UTF-8"}
                found = self.session(system, "bash", "module load lab", **env)
                self.assertEqual(
                    f"{self.folder}/{dest}/lab/{ids[wanted]}", found[1]["TFBUNDLE_ROOT"], self.said
                )

    def test_the_default_follows_a_link_that_was_made_by_hand(self):
        for word in "12":
            self.tfbundle("ship", self.version(word), "project")
        for word, system in itertools.product("12", (MODULES, LMOD)):
            version = self.folder / "project/lab" / id_of(self.folder / f"v{word}")
            run("ln", "-sfn", f"{version}/", self.folder / "project/lab/current")
            found = self.session(
                system, "bash", "module load lab", MODULEPATH=self.folder / "project/modulefiles"
            )
            self.assertEqual(str(version), found[1]["TFBUNDLE_ROOT"], self.said)
