"""Answers imports from one file, which holds the bundle's bytecode and its directories' listings.

`encodings` imports this first, so it uses built-in modules only. Python's own finders and loaders
stay in place, and the sources stay real files. builder/assemble/bytecode_index.c has the format.

The index answers only for what is as the build left it. A file or directory that the kernel has not
marked as changed since then is, and so is any other source that has its old checksum. Shipped
versions never change, so there the index is trusted.
"""

import _frozen_importlib_external as machinery
import _imp
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, Optional, Set  # noqa: F401

LIBRARY = __file__.rpartition("/")[0]
ROOT = LIBRARY.rsplit("/", 2)[0]
INSIDE, SITE, PATH = LIBRARY + "/", LIBRARY + "/site-packages", LIBRARY + "/_tfbundle.index"
MAGIC, ENTRY_BYTES = b"@INDEX_MAGIC@\n", int("@INDEX_ENTRY_BYTES@")
WINDOW_BYTES = 1 << 18
CHECKSUM_BYTES, SOURCE_PRIME = 8, int("@SOURCE_PRIME@")
CODE_START = CHECKSUM_BYTES + (16 if sys.hexversion >= 0x03070000 else 12)
SEAL_SECONDS, IMAGE_TIME = int("@INDEX_SEAL_SECONDS@"), int("@IMAGE_TIME@")
ANY_FOLDER = posix.stat_result((0o40755, 0, 0, 1, 0, 0, 0, 0, 0, 0))

_descriptor = -1
_windows = set()  # type: Set[int]
_listings = {}  # type: Dict[str, Optional[str]]
is_trusted = False
_built_at = 0.0
# Whatever comes into the two top directories has a new time of its own.
_untouched_folders = {LIBRARY: True, SITE: True}


def _fail(cause: str) -> None:
    message = (
        "tfbundle: '{}' {}. To repair it, run: tfbundle verify --repair '{}'\n"
        "Until then, TFBUNDLE_NO_INDEX=1 imports slowly from the sources."
    ).format(PATH, cause, ROOT)
    # `site` defines quit(). Before that, an exception would end in a dump of Python's state.
    if hasattr(sys.modules["builtins"], "quit"):
        raise RuntimeError(message)
    posix.write(2, (message + "\n").encode("utf-8", "surrogateescape"))
    posix._exit(1)


def _open() -> None:
    global _descriptor
    try:
        opened = [posix.open(PATH, posix.O_RDONLY)]
    except OSError as error:
        return _fail("cannot be opened: {}".format(error.strerror))
    # A closed standard stream must stay closed.
    while opened[-1] < 3:
        opened.append(posix.dup(opened[-1]))
    _descriptor = opened.pop()
    for low in opened:
        posix.close(low)


def _read_around(offset: int) -> None:
    """A package's modules lie together, and a server sends many of them as fast as one."""
    start = offset - offset % WINDOW_BYTES
    if start not in _windows:
        _windows.add(start)
        posix.posix_fadvise(_descriptor, start, WINDOW_BYTES, posix.POSIX_FADV_WILLNEED)


def _read(entry: str) -> bytes:
    """A program may close every descriptor, so a bad read is tried once more on a new one."""
    offset, size, checksum = int(entry[1:11], 16), int(entry[11:19], 16), int(entry[19:], 16)
    for is_last in (False, True):
        try:
            _read_around(offset)
            data = posix.pread(_descriptor, size, offset)
        except OSError:
            data = b""
        # The hash of a number is its remainder by 2 ** 61 - 1, on every Python.
        if len(data) == size and hash(int.from_bytes(data, "little")) == checksum:
            break
        if is_last:
            _fail("is damaged")
        _open()
    return data


def _names(listing: str) -> "Set[str]":
    return {entry.partition("/")[0] for entry in listing.split("\0")[1:]}


def _is_shipped() -> bool:
    """A version lies under its ID beside `current`, and a packed one's copy beside a link to it."""
    above, _, name = ROOT.rpartition("/")
    try:
        if name == "root":
            return bool(posix.readlink(above + "/@PACKED_ORIGIN@"))
        if len(name) == 12 and not name.strip("0123456789abcdef"):
            posix.lstat(above + "/current")
            return not posix.fstat(_descriptor).st_mode & 0o222
    except OSError:
        pass
    return False


def _find_build_time() -> float:
    """Returns 0 where times prove nothing, because a copy or `touch` gave the index a new one."""
    index = posix.fstat(_descriptor)
    if index.st_ctime == IMAGE_TIME:
        return IMAGE_TIME + 1
    is_sealed = int(index.st_mtime) - int(posix.stat(__file__).st_mtime) == SEAL_SECONDS
    return index.st_mtime if is_sealed else 0


def _is_untouched(path: str) -> bool:
    """Nobody can set a ctime back. Moving a directory here renews its own, but not its files'."""
    if is_trusted or not _built_at:
        return is_trusted
    folder = path.rpartition("/")[0]
    if folder not in _untouched_folders:
        _untouched_folders[folder] = _is_untouched(folder)
    try:
        status = posix.lstat(path)
    except OSError:
        return False
    is_link = status.st_mode & 0o170000 == 0o120000
    return _untouched_folders[folder] and not is_link and status.st_ctime < _built_at


def _checksum(source: bytes) -> bytes:
    number = int.from_bytes(source + b"\1", "little") % SOURCE_PRIME
    return number.to_bytes(CHECKSUM_BYTES, "little")


def _listing(folder: str) -> "Optional[str]":
    if folder not in _listings:
        entry = _entry(folder)
        is_folder = entry[:1] == "d"
        _listings[folder] = str(_read(entry), "utf-8", "surrogateescape") if is_folder else None
    return _listings[folder]


def _is_complete(folder: str) -> bool:
    """Python lists the two top directories itself, which `site` has mostly done already."""
    is_below = folder.startswith(INSIDE) and folder != SITE
    return is_below and _listing(folder) is not None and _is_untouched(folder)


def _entry(path: str) -> str:
    """Returns "" unless the build left something there that can be imported."""
    folder, _, name = path.rpartition("/")
    listing = _listing(folder) if path.startswith(INSIDE) else None
    at = listing.find("\0" + name + "/") if listing else -1
    if not listing or at < 0:
        return ""
    at += len(name) + 2
    return listing[at : at + ENTRY_BYTES]


def _can_answer(importlib: "Any") -> bool:
    """These are private. On a Python that lacks one, modules are compiled from their sources."""
    finder = importlib.FileFinder(LIBRARY)
    owners = (importlib, importlib, finder, finder, _imp)
    names = ("_path_stat", "_path_isfile", "_fill_cache", "_path_cache", "_fix_co_filename")
    return all(map(hasattr, owners, names))


def _answer_importlib(importlib: "Any") -> None:
    loader, finder = importlib.SourceFileLoader, importlib.FileFinder
    real_stat, real_is_file = importlib._path_stat, importlib._path_isfile
    real_fill, real_code = finder._fill_cache, loader.get_code

    def stat(path: "Any") -> "Any":
        is_ours = type(path) is str and (path == LIBRARY or _entry(path)[:1] == "d")
        return ANY_FOLDER if is_ours else real_stat(path)

    def is_file(path: str) -> "Any":
        is_known = _is_complete(path.rpartition("/")[0])
        return _entry(path)[:1] in ("c", "f") if is_known else real_is_file(path)

    def fill_cache(self: "Any") -> None:
        if type(self.path) is str and _is_complete(self.path):
            self._path_cache = _names(_listing(self.path) or "")
        else:
            real_fill(self)

    def get_code(self: "Any", fullname: str) -> "Any":
        # A subclass may want to compile the source in its own way, and so does `python -O`.
        is_plain = type(self) is loader and type(self.path) is str and not sys.flags.optimize
        entry = _entry(self.get_filename(fullname)) if is_plain else ""
        if entry[:1] != "c":
            return real_code(self, fullname)
        data = _read(entry)
        if not _is_untouched(self.path) and not data.startswith(
            _checksum(self.get_data(self.path))
        ):
            return real_code(self, fullname)
        code = marshal.loads(memoryview(data)[CODE_START:])
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        return code

    importlib._path_isfile, finder._fill_cache, loader.get_code = is_file, fill_cache, get_code
    # Elsewhere, a directory's real time tells Python when to list it again.
    if is_trusted:
        importlib._path_stat = stat


def _start() -> None:
    global _built_at, is_trusted
    # This module is a source file only while a bundle is built, and the index may not be there yet.
    if posix.environ.get(b"TFBUNDLE_NO_INDEX") == b"1" or (
        __file__.endswith(".py") and not posix.access(PATH, posix.F_OK)
    ):
        return
    _open()
    try:
        header = posix.pread(_descriptor, len(MAGIC) + ENTRY_BYTES, 0)
        if not header.startswith(MAGIC + b"d"):
            _fail("is damaged")
        listing = _read(str(header[len(MAGIC) :], "utf-8"))
    except (OSError, ValueError, MemoryError):
        return _fail("is damaged")
    _listings[LIBRARY] = str(listing, "utf-8", "surrogateescape")
    is_trusted = _is_shipped()
    _built_at = _find_build_time()
    if _can_answer(machinery):
        _answer_importlib(machinery)


_start()
