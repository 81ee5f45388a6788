"""Answers imports from one file, which holds the bundle's bytecode and its folders' listings.

`encodings` imports this first, so it uses built-in modules only. Python's own finders and loaders
stay in place, and the sources stay real files. builder/assemble/bytecode_index.c has the format.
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
INSIDE, SITE, PATH = LIBRARY + "/", LIBRARY + "/site-packages", LIBRARY + "/_tfbundle.index"
MAGIC, ENTRY_BYTES = b"tfbidx1\n", 35
WINDOW_BYTES = 1 << 18
PYC_HEADER_BYTES = 16 if sys.hexversion >= 0x03070000 else 12
ANY_FOLDER = posix.stat_result((0o40755, 0, 0, 1, 0, 0, 0, 0, 0, 0))

_descriptor = -1
_windows = set()  # type: Set[int]
_listings = {}  # type: Dict[str, Optional[str]]
# pip can be forced to add packages, and those may put files into the folders of ours.
_has_additions = False


def _fail(cause: str) -> None:
    message = (
        "tfbundle: '{}' {}. To mend it, run: tfbundle verify --repair '{}'\n"
        "Until then, TFBUNDLE_NO_INDEX=1 imports slowly from the sources."
    ).format(PATH, cause, LIBRARY.rsplit("/", 2)[0])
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
        _fail("is damaged") if is_last else _open()
    return data


def _names(listing: str) -> "Set[str]":
    return {entry.partition("/")[0] for entry in listing.split("\0")[1:]}


def _is_site_intact(listing: str) -> bool:
    """Returns False if a package has been removed or replaced."""
    global _has_additions
    ours, real = (
        {name for name in names if name.endswith("-info")}
        for names in (_names(listing), posix.listdir(SITE))
    )
    _has_additions = bool(real - ours)
    return ours <= real


def _listing(folder: str) -> "Optional[str]":
    if folder not in _listings:
        entry = _entry(folder)
        text = str(_read(entry), "utf-8", "surrogateescape") if entry and entry[0] == "d" else None
        is_stale = folder == SITE and text is not None and not _is_site_intact(text)
        _listings[folder] = None if is_stale else text
    return _listings[folder]


def _is_complete(folder: str) -> bool:
    """Python lists the two top folders itself, so what a user has put there is found."""
    return not _has_additions and folder != LIBRARY and folder != SITE


def _entry(path: str) -> "Optional[str]":
    """Returns "" if nothing that can be imported is there, and None if the index cannot tell."""
    folder, _, name = path.rpartition("/")
    listing = _listing(folder) if path.startswith(INSIDE) else None
    if listing is None:
        return None
    at = listing.find("\0" + name + "/")
    if at < 0:
        return "" if _is_complete(folder) else None
    at += len(name) + 2
    return listing[at : at + ENTRY_BYTES]


def _answer_importlib(importlib: "Any") -> None:
    loader, finder = importlib.SourceFileLoader, importlib.FileFinder
    real_stat, real_is_file = importlib._path_stat, importlib._path_isfile
    real_fill, real_code = finder._fill_cache, loader.get_code

    def stat(path: "Any") -> "Any":
        is_ours = type(path) is str and (path == LIBRARY or (_entry(path) or "")[:1] == "d")
        return ANY_FOLDER if is_ours else real_stat(path)

    def is_file(path: str) -> "Any":
        entry = _entry(path)
        return real_is_file(path) if entry is None else entry[:1] in ("c", "f")

    def fill_cache(self: "Any") -> None:
        is_ours = type(self.path) is str and self.path.startswith(INSIDE) and self.path != SITE
        listing = _listing(self.path) if is_ours else None
        if listing is None or not _is_complete(self.path):
            real_fill(self)
        else:
            self._path_cache = _names(listing)

    def get_code(self: "Any", fullname: str) -> "Any":
        # A subclass may want to compile the source in its own way, and so does `python -O`.
        is_plain = type(self) is loader and type(self.path) is str and not sys.flags.optimize
        entry = _entry(self.get_filename(fullname)) if is_plain else None
        if not entry or entry[0] != "c":
            return real_code(self, fullname)
        code = marshal.loads(memoryview(_read(entry))[PYC_HEADER_BYTES:])
        _imp._fix_co_filename(code, self.path)  # type: ignore[attr-defined]
        return code

    importlib._path_stat, importlib._path_isfile = stat, is_file
    finder._fill_cache, loader.get_code = fill_cache, get_code


def _start() -> None:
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
    _answer_importlib(machinery)


_start()
