"""Keep the real host and servers on loopback."""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1

# Where there are no namespaces, programs that honour a proxy still reach nothing but loopback.
DEAD_PROXY = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), "http://127.0.0.1:1"),
    **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
}


def is_isolated():
    return [name for _, name in socket.if_nameindex()] == ["lo"] or os.environ.get("TESTS_ISOLATED") == "1"


def isolate():
    """Give this process and its children a network with only loopback. Call it before any thread."""
    libc, user, group = ctypes.CDLL(None), os.geteuid(), os.getegid()
    if is_isolated() or not hasattr(libc, "unshare"):
        return
    # Ubuntu lets a user make the namespace, but then not bring its loopback up.
    restricted = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if user and restricted.exists() and restricted.read_text().strip() == "1":
        return
    if libc.unshare(_NEW_NETWORK | (_NEW_USER if user else 0)):
        return
    if user:
        for name, text in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    os.environ["TESTS_ISOLATED"] = "1"
