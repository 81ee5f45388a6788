"""Tables of cases for the pure functions, with Python's `packaging` as the oracle."""

# ruff: noqa: SIM905
from itertools import product

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from support.case import BUILD, Case, run

RELEASES = """0 0.9 1 1.0 1.0.0 1.0.1 1.4 1.4.5 1.4.5.1 1.4.5.1.2 1.9 1.10 1.15.5 2 2.0.0 2.0.2 2.3
2.3.0 2.3.1 2.10 10 2022.12.7 20230101 20230102 0.1.5.20220512 0.1.5.20220513""".split()
BOUNDS = [*RELEASES, "v2.3", "02.03", "2.3.post1", "2.3-1", "1!1.0"]
PRE_RELEASES = ["2.3rc1", "2.3.0a0", "2.3.0.dev20240101", "2.3.0-beta.2", "2.3.post1.dev2"]
PYTHONS = [f"3.{minor}" for minor in range(5, 21)]

REQUIREMENTS = """numpy
  Scikit_Learn.extra
a
zope.interface==5.*
torch == 2.3.0+cu121
numpy>=1.16 , <2 , != 1.19.4
numpy (>=1.16, <2)
numpy()
numpy~=1.21.0
numpy===1.21.0
numpy>=v1.0
pytz==1!2020.1
jax[cuda12]==0.4.28
jax [ cuda12 , k8s ] >=0.4
jax[]
six; python_version < "3"
six>=1;python_version<'3' and os_name=="posix"
own @ https://h.invalid/own-1.0.zip
own@https://h.invalid/a;b/own.zip ; sys_platform == "linux"
own[x] @ git+https://h.invalid/own.git@v1#subdirectory=a
-numpy
numpy-
numpy 1.0
numpy=1.0
numpy=>1.0
numpy<>1.0
numpy==
numpy==latest
numpy>=1 <2
numpy[a
numpy[a]b
numpy scipy
numpy>=1.0 scipy
own @
nümpy""".splitlines()

COMPARISONS = """python_version < "3.8"
python_version<='3.10'
python_version > "3.9"
python_version >= "3"
python_version < "3"
python_version == "3.7"
python_version != "3.10"
python_version == "3.*"
python_version ~= "3.8"
python_version > "3.8.1"
"3.9" <= python_version
"3.9" > python_version
python_version in "3.6 3.7"
python_version not in "3.10, 3.11"
python_full_version < "3.8.1"
python_full_version >= "3.11.0a1"
python_full_version == "3.9.*"
python_full_version ~= "3.9.2"
implementation_version >= "3.9"
sys_platform == "win32"
sys_platform != "darwin"
sys.platform == "win32"
"linux" in sys_platform
"win" in sys_platform
sys_platform not in "win32 cygwin"
os_name == "nt"
os.name == "nt"
platform_system == "Linux"
platform_system == "linux"
platform_machine == "aarch64"
platform.machine != "x86_64"
platform_machine in "x86_64 AMD64"
platform_python_implementation != "PyPy"
platform.python_implementation == "PyPy"
python_implementation == "PyPy"
implementation_name == "cpython"
extra == "test"
extra != "test\"""".splitlines()
SHAPES = ("{} and {} or {}", "{} or {} and {}", "({} or {}) and {}", "{} and(({})or {})")
TERMS = ('python_version < "3.9"', 'os_name == "nt"', "sys_platform=='linux'")
MARKERS = COMPARISONS + [s.format(*terms) for s in SHAPES for terms in product(TERMS, repeat=3)]

INTERPRETERS = """py3-none py2.py3-none py2-none py38-none py310-none cp36-cp36m cp37-abi3 cp39-none
cp39-cp39 cp310-cp310 cp310-abi3 cp313-cp313 cp313-cp313t cp27-cp27mu pp39-pypy39_pp73""".split()
PLATFORMS = """linux_x86_64 manylinux1_x86_64 manylinux2010_x86_64 manylinux_2_17_x86_64
manylinux_2_27_x86_64.manylinux_2_28_x86_64 manylinux_2_34_x86_64 manylinux2014_aarch64
manylinux1_i686 musllinux_1_1_x86_64 macosx_10_9_x86_64 win_amd64""".split()
WHEELS = [f"a-1.0-{python}-{platform}.whl" for python, platform in product(INTERPRETERS, PLATFORMS)]
WHEELS += [f"a-1.0-{python}-any.whl" for python in INTERPRETERS if python.endswith("none")]


def holds(marker, python):
    """A lock takes a late patch of its Python."""
    environment = {
        "python_version": python,
        "python_full_version": f"{python}.99",
        "implementation_version": f"{python}.99",
        "platform_machine": "x86_64",
        "extra": "",
    }
    return Marker(marker).evaluate(environment)


def supported_tags(python, glibc):
    """The best tag comes first."""
    version, platforms = Version(python).release, []
    for minor in range(Version(glibc).minor, 4, -1):
        alias = {17: "2014", 12: "2010", 5: "1"}.get(minor)
        platforms += [f"manylinux_2_{minor}_x86_64"] + [f"manylinux{alias}_x86_64"] * bool(alias)
    platforms.append("linux_x86_64")
    name = f"cp3{version[1]}"
    abi = name + "m" * (version < (3, 8))
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, name, platforms),
    ]


class Oracle(Case):
    def ask(self, question, cases):
        lines = "".join("\t".join((question, *case)) + "\n" for case in cases)
        answers = run(BUILD / "answers", input=lines).stdout.splitlines()
        self.assertEqual(len(cases), len(answers))
        return dict(zip(cases, answers))

    def assertAgrees(self, question, cases, oracle):
        answers = self.ask(question, list(cases))
        self.assertEqual({"yes", "no"}, set(answers.values()))
        wrong = [case for case, answer in answers.items() if (answer == "yes") != oracle(*case)]
        self.assertEqual([], wrong)

    def test_requirements_are_split_or_refused_alike(self):
        for (text,), answer in self.ask("requirement", [(text,) for text in REQUIREMENTS]).items():
            with self.subTest(text):
                try:
                    theirs = Requirement(text.strip())
                except InvalidRequirement:
                    self.assertEqual("invalid", answer)
                    continue
                name, extras, specifier, url, marker = answer.split("\t")
                self.assertEqual(canonicalize_name(theirs.name), name)
                self.assertEqual(theirs.extras, set(extras[1:-1].split(",")) - {""})
                self.assertEqual(theirs.specifier, SpecifierSet(specifier))
                self.assertEqual(theirs.url or "", url)
                self.assertEqual(str(theirs.marker or ""), marker and str(Marker(marker)))

    def test_releases_are_ordered_alike(self):
        self.assertAgrees(
            "before", product(RELEASES, repeat=2), lambda a, b: Version(a) < Version(b)
        )

    def test_specifiers_allow_the_same_releases(self):
        signs = ("<", "<=", ">", ">=", "!=")
        specifiers = [sign + bound for sign, bound in product(signs, BOUNDS + PRE_RELEASES)]
        specifiers += [f"=={release}" for release in RELEASES]
        specifiers += [f"{sign}{release}.*" for sign, release in product(("==", "!="), RELEASES)]
        # `packaging` finds the prefix of a "~=" bound only in the bound's normal form.
        specifiers += [f"~={Version(bound)}" for bound in RELEASES + PRE_RELEASES if "." in bound]
        specifiers += [">=1.4,<2", ">1,!=1.9,<=2.3", "~=1.4,!=1.10.*"]
        self.assertAgrees(
            "allows",
            product(specifiers, RELEASES),
            lambda specifier, release: release in SpecifierSet(specifier),
        )

    def test_a_pin_of_a_pre_release_or_a_build_stands_for_its_release(self):
        pins = [*PRE_RELEASES, "2.3.post1", "2.3.0+cu121"]
        self.assertAgrees(
            "allows",
            product([f"=={pin}" for pin in pins], RELEASES),
            lambda pin, release: Version(Version(pin[2:]).base_version) == Version(release),
        )

    def test_markers_hold_for_the_same_pythons(self):
        self.assertAgrees("holds", product(MARKERS, PYTHONS), holds)

    def test_a_foreign_marker_holds_for_no_python(self):
        self.assertAgrees(
            "foreign",
            product(MARKERS),
            lambda marker: not any(holds(marker, python) for python in PYTHONS),
        )

    def test_a_marker_that_cannot_be_judged_is_left_to_the_solver(self):
        markers = ['platform_release < "4"', 'os_name == "nt" and', '(os_name == "nt"', "nonsense"]
        self.assertEqual({"no"}, set(self.ask("foreign", list(product(markers))).values()))

    def test_the_same_wheels_fit(self):
        targets = list(product(("3.6", "3.9", "3.10", "3.13"), ("2.17", "2.27", "2.34")))
        supported = {target: set(supported_tags(*target)) for target in targets}
        self.assertAgrees(
            "fits",
            [(wheel, *target) for wheel, target in product(WHEELS, targets)],
            lambda wheel, *target: bool(parse_wheel_filename(wheel)[3] & supported[target]),
        )

    def test_the_same_wheel_is_preferred(self):
        order = supported_tags("3.10", "2.34")
        kinds = product(("cp310-cp310", "cp37-abi3", "py3-none"), PLATFORMS[:6])
        wheels = [f"a-1-{python}-{platform}.whl" for python, platform in kinds]
        wheels += ["a-1-py3-none-any.whl", "a-1-2-py3-none-any.whl", "a-1-10-py3-none-any.whl"]

        def rank(wheel):
            _, _, build, offered = parse_wheel_filename(wheel)
            return -min(map(order.index, offered)), build

        self.assertAgrees("outranks", product(wheels, repeat=2), lambda a, b: rank(a) > rank(b))

    def test_file_names_give_the_same_project_and_version(self):
        names = """Scikit_Learn-1.3.0-cp39-cp39-linux_x86_64.whl a-2to3-1.0rc1.zip
        torch-2.3.0+cu121-1-py3-none-any.whl zope.interface-5.4.tar.gz a-b-2.8.tar.gz""".split()
        for (name,), answer in self.ask("file", list(product(names))).items():
            parse = parse_wheel_filename if name.endswith(".whl") else parse_sdist_filename
            self.assertEqual("{}\t{}".format(*parse(name)), answer)
