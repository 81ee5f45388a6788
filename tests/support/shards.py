"""Sharded repodata, as CEP 16 defines it: zstd frames of MessagePack, one for each package."""

import hashlib
import struct


def pack(value):
    if isinstance(value, dict):
        pairs = b"".join(pack(key) + pack(item) for key, item in value.items())
        return struct.pack(">BH", 0xDE, len(value)) + pairs
    if isinstance(value, list):
        return struct.pack(">BH", 0xDC, len(value)) + b"".join(pack(item) for item in value)
    if isinstance(value, int):
        return struct.pack(">BI", 0xCE, value)
    mark, data = (0xC5, value) if isinstance(value, bytes) else (0xDA, value.encode())
    return struct.pack(">BH", mark, len(data)) + data


def stored_frame(value):
    """One last block, of the kind that is not compressed."""
    data = pack(value)
    header = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(data))
    return header + (len(data) * 8 + 1).to_bytes(3, "little") + data


def shard_files(subdir, records):
    """The index and the shards, by file name."""
    files, index = {}, {}
    for name in {record["name"] for record in records.values()}:
        shard = {"packages": {}, "packages.conda": {}, "removed": []}
        for file, record in records.items():
            if record["name"] == name:
                digests = {key: bytes.fromhex(record[key]) for key in ("sha256", "md5")}
                group = "packages.conda" if file.endswith(".conda") else "packages"
                shard[group][file] = record | digests
        frame = stored_frame(shard)
        index[name] = hashlib.sha256(frame).digest()
        files[f"{index[name].hex()}.msgpack.zst"] = frame
    info = {"base_url": "", "shards_base_url": "", "subdir": subdir}
    files["repodata_shards.msgpack.zst"] = stored_frame(
        {"version": 1, "info": info, "shards": index}
    )
    return files
