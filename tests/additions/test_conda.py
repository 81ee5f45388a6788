"""conda-forge's packages need nothing but their names, and do real work after a move."""

from support.additions import AdditionCase
from support.case import needs

ALLREDUCE = (
    "from mpi4py import MPI; c = MPI.COMM_WORLD; t = c.allreduce(c.rank + 1); c.rank or print(t)"
)
RANKS = """#include <mpi.h>
#include <stdio.h>
int main(void) {
    int n;
    MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &n); printf("%d", n); MPI_Finalize();
}
"""


class CondaCase(AdditionCase):
    def add(self, *names, **keys):
        self.make(conda=["python=3.11", *names], **keys)

    def prints(self, expected, result):
        self.assertEqual((expected, ""), (result.stdout.strip(), result.stderr))


class Common(CondaCase):
    def test_graphviz_draws_with_its_own_fonts(self):
        self.add("graphviz")
        said = self.shell(
            "echo 'digraph { a -> b }' | dot -Tpng -o g.png; head -c4 g.png | tail -c3"
        )
        self.prints("PNG", said)
        fonts = self.use(self.root / "libexec/fc-list", "DejaVu Sans", "file").stdout
        self.assertIn("/proc/self/fd/987/fonts/", fonts)

    def test_ffmpeg_writes_text_into_a_film(self):
        self.add("ffmpeg")
        film = "ffmpeg -v warning -f lavfi -i color=d=1:r=5 -vf drawtext=text=hi a.mp4; "
        count = "ffprobe -v warning -show_entries stream=nb_frames -of csv=p=0 a.mp4"
        self.prints("5", self.shell(film + count))

    def test_pyproj_and_rasterio_find_their_databases(self):
        self.add("pyproj", "rasterio")
        code = "import pyproj, rasterio\nt = pyproj.Transformer.from_crs(4326, 3857)\n"
        code += "print(round(t.transform(0, 1)[0]), rasterio.crs.CRS.from_epsg(3857).linear_units)"
        self.prints("111319 metre", self.python(code))
        self.assertIn("PROJ", self.shell("pyproj -v; f2py -v; rio --version").stdout)

    def test_matplotlib_draws(self):
        self.add("matplotlib")
        code = "import matplotlib.pyplot as p; p.plot([1, 2]); p.savefig('a.png')\n"
        code += "print(p.imread('a.png').shape)"
        self.assertEqual("(480, 640, 4)\n", self.python(code).stdout)

    def test_rdkit_finds_its_data(self):
        self.add("rdkit")
        code = "from rdkit import Chem, RDConfig\nfrom rdkit.Chem import ChemicalFeatures as f\n"
        code += "factory = f.BuildFeatureFactory(RDConfig.RDDataDir + '/BaseFeatures.fdef')\n"
        code += "print(factory.GetFeaturesForMol(Chem.MolFromSmiles('CCO'))[0].GetFamily())"
        self.prints("Donor", self.python(code))

    def test_the_scientific_stack_writes_zstd_and_parquet(self):
        self.add("numpy", "scipy", "pandas", "h5py", "netcdf4", "scikit-learn", "pyarrow")
        code = """import h5py, netCDF4, pandas, sklearn.linear_model as m
with netCDF4.Dataset("a.nc", "w") as d:
    d.createDimension("x", 1000)
    d.createVariable("v", "i4", "x", compression="zstd")[:] = range(1000)
pandas.DataFrame({"v": netCDF4.Dataset("a.nc")["v"][:]}).to_parquet("a.pq")
t = pandas.read_parquet("a.pq")
print(round(m.LinearRegression().fit(t, 3 * t.v).coef_[0]))"""
        self.assertEqual("3\n", self.python(code).stdout)

    def test_git_and_curl_have_their_helpers_and_certificates(self):
        self.add("git", "curl", "pycurl", expose=["git"])
        said = self.shell("git ls-remote https://127.0.0.1:9/a", status=128).stderr
        self.assertIn("connect to 127.0.0.1", said)
        made = self.shell("git init -q r; ls r/.git/hooks; command -v git openssl").stdout
        self.assertSays(made, "pre-commit.sample", self.root / "bin/git", "/usr/bin/openssl")
        code = "import pycurl; c = pycurl.Curl(); c.setopt(c.URL, '%s/simple/')\n"
        code += "c.perform_rb(); print('done')"
        self.prints("done", self.python(code % self.server.url))
        self.assertIn("CERTIFICATE", self.shell('cat "$(curl-config --ca)"').stdout)

    def test_openjdk_compiles_and_runs(self):
        self.add("openjdk")
        (self.home / "A.java").write_text(
            "class A { public static void main(String[] a) { System.out.println(6 * 7); } }"
        )
        self.prints("42", self.shell("javac A.java; java A"))

    def test_r_fits_a_line(self):
        self.add("r-base")
        self.prints("2", self.shell("Rscript -e 'x <- 1:5; cat(round(coef(lm(2 * x ~ x))[[2]]))'"))


@needs("cc")
class Mpi(CondaCase):
    def check(self, name, mpirun):
        self.add(name, "mpi4py")
        self.assertEqual("3\n", self.shell(f"{mpirun} -n 2 python -c '{ALLREDUCE}'").stdout)
        self.assertNotIn("/proc/", self.shell("mpicc -show").stdout)

    def compiles(self, mpirun):
        """MPICH's mpicc is a script that cannot bear a space in its prefix."""
        (self.home / "a.c").write_text(RANKS)
        said = self.shell(f"mpicc a.c; {mpirun} -n 2 tfbundle-run ./a.out; readelf -d a.out").stdout
        self.assertTrue(said.startswith("22"), said)
        self.assertIn(f"path: [{self.root}/", said)
        self.assertNotIn("/proc/", said)

    def test_open_mpi(self):
        self.check("openmpi", "mpirun --oversubscribe")
        self.compiles("mpirun --oversubscribe")

    def test_mpich(self):
        self.check("mpich", "mpirun")
        self.compiles("mpirun")

    def on_another_node(self, name, options):
        """In place of ssh, a script starts the command here with no variables or descriptors."""
        self.make(conda=["python=3.11", name, "mpi4py"], place="moved")
        ssh = self.folder / "ssh"
        ssh.write_text(
            '#!/bin/bash\nwhile [ "${1#-}" != "$1" ]; do shift; done\n'
            'shift; echo used >>"$HOME/ssh.log"\n'
            'exec 987<&-; exec env -i PATH=/usr/bin:/bin HOME="$HOME" bash -c "$*"\n'
        )
        ssh.chmod(0o755)
        (self.home / "sum.py").write_text(ALLREDUCE)
        start = f'timeout -k 5 60 mpirun {options} {ssh} -n 2 "$TFBUNDLE_ROOT/bin/python" sum.py'
        said = self.shell(start)
        self.assertEqual("3\n", said.stdout)
        self.assertTrue((self.home / "ssh.log").exists())

    def test_open_mpi_starts_ranks_on_another_node(self):
        self.on_another_node("openmpi", "--host 127.0.0.2:2 --mca plm_ssh_agent")

    def test_mpich_starts_ranks_on_another_node(self):
        self.on_another_node(
            "mpich", "-launcher ssh -localhost 127.0.0.1 -hosts 127.0.0.2 -launcher-exec"
        )


class Others(CondaCase):
    def test_programs_with_data(self):
        self.add("imagemagick", "gettext", "tesseract", "pandoc", "sqlite", "gnuplot", "poppler")
        script = "magick -size 300x80 -pointsize 48 label:BUNDLE a.png; tesseract a.png - --psm 7; "
        script += "echo '*a*' | pandoc; sqlite3 :memory: 'select 6 * 7'; gettext hello; echo; "
        script += (
            "gnuplot -e 'set term pdfcairo; set output \"a.pdf\"; plot sin(x)'; pdftotext a.pdf -"
        )
        self.assertSays(self.shell(script).stdout, "BUNDLE", "<em>a</em>", "42", "hello", "sin(x)")

    def test_languages_and_build_tools(self):
        self.add("perl", "nodejs", "cmake", "pkg-config", "zlib", "ruby")
        script = "perl -MPOSIX -e 'print floor(42.5)'; node -p '6 * 7'; "
        script += "ruby -rjson -e 'puts [1].to_json'; npm --version; cmake --help-module FindZLIB"
        self.assertSays(self.shell(script).stdout, "4242", "[1]", "ZLIB")
        for command in ("pkg-config --variable=includedir zlib", "python3-config --prefix"):
            folder = self.shell(command).stdout.strip().replace("\\", "")
            self.assertTrue(folder.startswith(str(self.root)), folder)
            self.use("test", "-d", folder)
            # CPython's own script cannot bear a space in its path.
            self.root = self.move("plain")

    def test_python_packages_with_libraries_or_programs(self):
        self.add(
            "mkl", "numpy", "libblas=*=*mkl", "numba", "py-opencv", "pydot", "openmm", "psycopg2"
        )
        code = """import cv2, numba, numpy, openmm, psycopg2, pydot
print(numba.njit(lambda a: a.sum())(numpy.ones((2, 2)) @ numpy.ones((2, 2))))
print(cv2.imencode(".png", numpy.zeros((2, 2), "u1"))[0], pydot.Dot().create_svg()[:5])
print(openmm.Platform.getPlatformByName("CPU").getName())"""
        self.assertEqual("8.0\nTrue b'<?xml'\nCPU\n", self.python(code).stdout)
