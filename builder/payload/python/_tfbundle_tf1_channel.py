"""Python's end of a channel to the engine. runtime-check/engine/channel.h gives the format."""

import array
import mmap  # noqa: F401
import socket
import struct

import numpy
from tensorflow.python.framework import dtypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Dict, List, Optional, Sequence, Tuple  # noqa: F401

    Message = Tuple[int, int, List[bytes], List[Any]]

STRING, RESOURCE = 7, 20
HEAD = struct.Struct("5q")
# Smaller feeds go through the socket. TensorFlow would copy one that is not aligned.
SHARED_FROM, ALIGNMENT = 1 << 17, 64
SOCKET_BUFFER = 1 << 20
TYPE_NUMBERS = {}  # type: Dict[Any, int]
NUMPY_TYPES = {}  # type: Dict[int, Any]


def send_descriptor(carrier: socket.socket, descriptor: int) -> None:
    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [descriptor]))
    carrier.sendmsg([b"."], [rights], socket.MSG_NOSIGNAL)


def receive_descriptor(carrier: socket.socket) -> int:
    _, rights, _, _ = carrier.recvmsg(1, socket.CMSG_SPACE(4), socket.MSG_CMSG_CLOEXEC)
    if not rights:
        raise EOFError
    return array.array("i", rights[0][2])[0]


def type_of(value: "Any") -> int:
    if value.dtype.kind in "OSU":
        return STRING
    if value.dtype not in TYPE_NUMBERS:
        is_resource = value.dtype.names == ("resource",)
        number = RESOURCE if is_resource else dtypes.as_dtype(value.dtype).as_datatype_enum
        TYPE_NUMBERS[value.dtype] = number
    return TYPE_NUMBERS[value.dtype]


def is_shared(value: "Any") -> bool:
    return bool(value.nbytes >= SHARED_FROM and type_of(value) not in (STRING, RESOURCE))


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def _as_bytes(text: "Any") -> bytes:
    if not isinstance(text, (bytes, str)):
        raise TypeError("Unsupported object type " + type(text).__name__)
    return text if isinstance(text, bytes) else text.encode()


def _content_of(value: "Any", number: int) -> "Any":
    if number == STRING:
        texts = [_as_bytes(text) for text in value.ravel().tolist()]
        return array.array("q", map(len, texts)).tobytes() + b"".join(texts)
    return value.tobytes() if value.nbytes < SHARED_FROM else value.ravel().view("uint8")


class Channel:
    def __init__(self, end: socket.socket) -> None:
        # A script may have set a default timeout, for its downloads.
        end.setblocking(True)
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BUFFER)
        self.socket = end
        self.reader = open(end.fileno(), "rb", closefd=False)  # noqa: SIM115
        self.segment = None  # type: Optional[mmap.mmap]

    def __del__(self) -> None:
        self.socket.close()

    def has_room(self, size: int) -> bool:
        """runtime-check/engine/segment.h explains the segment's first word."""
        if self.segment is None:
            return False
        return len(self.segment) >= size and struct.unpack_from("q", self.segment) == (1,)

    def send(self, kind: int, number: int, fields: "Sequence[bytes]", values: "Any" = ()) -> None:
        """Large values go into the segment if there is one, and it must then have room."""
        words, small, offset = [len(field) for field in fields], list(fields), ALIGNMENT
        large = []  # type: List[Any]
        for value in values:
            value_type = type_of(value)
            if self.segment is not None and is_shared(value):
                numpy.ndarray(value.shape, value.dtype, self.segment, offset)[...] = value
                words += (value_type, value.nbytes, offset, value.ndim) + value.shape
                offset += aligned(value.nbytes)
                continue
            content = _content_of(value, value_type)
            words += (value_type, len(content), 0, value.ndim) + value.shape
            if large or len(content) >= SHARED_FROM:
                large.append(content)
            else:
                small.append(content)
        head = HEAD.pack(kind, number, len(fields), len(values), len(words))
        for part in [head + array.array("q", words).tobytes() + b"".join(small)] + large:
            self.socket.sendall(part, socket.MSG_NOSIGNAL)

    def _read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _read_value(self, number: int, size: int, shape: "Sequence[int]") -> "Any":
        if number not in NUMPY_TYPES:
            NUMPY_TYPES[number] = dtypes.as_dtype(number).as_numpy_dtype
        value = numpy.empty(shape, NUMPY_TYPES[number])
        flat = value.reshape(-1)  # type: Any
        if number == STRING:
            for index, length in enumerate(array.array("q", self._read(8 * flat.size))):
                flat[index] = self._read(length)
        elif size and self.reader.readinto(flat.view("uint8")) < size:
            raise EOFError
        return value if shape else value[()]

    def receive(self) -> "Message":
        kind, number, field_count, _, word_count = HEAD.unpack(self._read(HEAD.size))
        words = array.array("q", self._read(8 * word_count))
        fields = [self._read(size) for size in words[:field_count]]
        values, at = [], field_count
        while at < word_count:
            end = at + 4 + words[at + 3]
            values.append(self._read_value(words[at], words[at + 1], words[at + 4 : end]))
            at = end
        return kind, number, fields, values
