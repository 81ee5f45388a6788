"""Gives the wheel that the argument names the METADATA on standard input."""

import base64
import fnmatch
import hashlib
import os
import re
import sys
import zipfile


def main(path: str, metadata: bytes) -> None:
    digest = base64.urlsafe_b64encode(hashlib.sha256(metadata).digest()).rstrip(b"=")
    row = rb"\1,sha256=%s,%d" % (digest, len(metadata))
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path + ".new", "w") as new:
        for member in old.infolist():
            name, content = member.filename, old.read(member)
            if name.count("/") == 1 and fnmatch.fnmatch(name, "*.dist-info/METADATA"):
                content = metadata
            elif name.count("/") == 1 and fnmatch.fnmatch(name, "*.dist-info/RECORD"):
                content = re.sub(rb"(?m)^([^/\n]+\.dist-info/METADATA),[^\r\n]*", row, content)
            new.writestr(member, content)
    os.replace(path + ".new", path)


main(sys.argv[1], sys.stdin.buffer.read())
