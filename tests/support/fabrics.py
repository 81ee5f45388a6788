"""Nodes with a fast network: what their kernels show, and doubles of their libraries."""

from support.driver import compile_double

PORT = "/sys/class/infiniband/mlx5_0/ports/1"
CARD = f"mkdir -p {PORT} /sys/class/infiniband/mlx5_0/device; echo '4: ACTIVE' >{PORT}/state"
DEVICES = "mkdir /dev/infiniband"
INFINIBAND_WITHOUT_DEVICES = f"{CARD}; echo InfiniBand >{PORT}/link_layer"
INFINIBAND = f"{INFINIBAND_WITHOUT_DEVICES}; {DEVICES}"
ROCE = f"{CARD}; echo Ethernet >{PORT}/link_layer; {DEVICES}"
SLINGSHOT = "mkdir -p /sys/class/cxi/cxi0"
EFA = f"{CARD}; echo DRIVER=efa >/sys/class/infiniband/mlx5_0/device/uevent; {DEVICES}"
ETHERNET = ":"


def on(fabric, *command):
    """Returns the command as it runs in a mount namespace that looks like such a node."""
    setup = "mount -t tmpfs none /sys/class; mount -t tmpfs none /mnt"
    for name in ("null", "zero", "urandom"):
        setup += f"; : >/mnt/{name}; mount --bind /dev/{name} /mnt/{name}"
    setup += "; mkdir /mnt/shm; mount --rbind /mnt /dev"
    return ["unshare", "-rm", "sh", "-ec", f'{setup}; {fabric}; exec "$@"', "sh", *command]


def verbs(folder):
    folder.mkdir()
    (folder / "versions").write_text("IBVERBS_1.1 { global: *; };")
    script = f"-Wl,--version-script,{folder}/versions"
    compile_double(folder / "libibverbs.so.1", "libibverbs.so.1", "verbs.c", script)
    return folder


def plug_in(folder, name="libnccl-net.so"):
    folder.mkdir()
    compile_double(folder / name, name, "nccl_net.c")
    return folder
