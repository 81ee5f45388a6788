"""Sources in Rust and Fortran are built offline, with conda-forge's compilers."""

import hashlib
import json

from support import packages, real
from support.additions import AdditionCase

CRATE = packages.tar_bytes(
    {
        "answer-1.0.0/Cargo.toml": '[package]\nname = "answer"\nversion = "1.0.0"\n',
        "answer-1.0.0/src/lib.rs": "pub const VALUE: i32 = 42;",
    },
    "gz",
)
RUST = {
    "pyproject.toml": '[build-system]\nrequires = ["maturin"]\nbuild-backend = "maturin"\n'
    '[project]\nname = "oxide"\nversion = "1.0"\n[tool.maturin]\nbindings = "bin"\n',
    "Cargo.toml": '[package]\nname = "oxide"\nversion = "1.0.0"\nedition = "2021"\n'
    '[dependencies]\nanswer = "1"\n',
    "Cargo.lock": 'version = 3\n[[package]]\nname = "answer"\nversion = "1.0.0"\n'
    'source = "registry+https://github.com/rust-lang/crates.io-index"\n'
    f'checksum = "{hashlib.sha256(CRATE).hexdigest()}"\n'
    '[[package]]\nname = "oxide"\nversion = "1.0.0"\ndependencies = ["answer"]\n',
    "src/main.rs": 'fn main() { println!("{}", answer::VALUE); }',
}
FORTRAN = {
    "pyproject.toml": '[build-system]\nrequires = ["meson-python"]\nbuild-backend = "mesonpy"\n'
    '[project]\nname = "formula"\nversion = "1.0"\n',
    "meson.build": "project('formula', 'c', 'fortran')\n"
    "import('python').find_installation(pure: false).extension_module('formula', 'f.f90', "
    "install: true, gnu_symbol_visibility: 'default')\n",
    "f.f90": "subroutine answer() bind(c)\nprint '(i2)', 6 * 7\nend subroutine\n",
}
CALL = 'import ctypes, importlib.util as u; ctypes.CDLL(u.find_spec("formula").origin).answer()'


class Languages(AdditionCase):
    def test_rust_with_a_crate_and_fortran_with_its_library(self):
        files = []
        for name, content in {"oxide": RUST, "formula": FORTRAN}.items():
            source = packages.sdist(name, content)
            (self.folder / source.file).write_bytes(source.data)
            files.append({"name": name, "version": "1.0", "path": source.file, "as": "sdist"})
        self.lock(conda=["python=3.11", "pip", "libstdcxx"], glibc="2.28", files=files)
        crate = real.DOWNLOADS / "answer-1.0.0.crate"
        crate.write_bytes(CRATE)
        self.addCleanup(crate.unlink)
        self.make()
        said = self.shell(f"oxide; python -c '{CALL}'", env=self.without_compilers())
        self.assertEqual("42\n42\n", said.stdout)
        names = [
            file["name"]
            for file in json.loads((self.folder / "lab.lock.json").read_text())["files"]
        ]
        self.assertIn("libgfortran5", names)
