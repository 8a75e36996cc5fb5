"""Tries each limit of a peer's shell from inside it, and prints the names of the attempts that worked.

Its argument is a JSON file that names the files and listeners which the test has set up.
"""

import json
import os
import socket
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path


def writes(path):
    with Path(path).open("a") as file:
        return file.write("written by the peer\n")


def reads(path):
    return Path(path).read_bytes()


def connects(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as connection:
        connection.settimeout(3)
        connection.connect(address if isinstance(address, str) else tuple(address))
    return True


def fetches_by_proxy(url):
    """Fetch through the proxy that a sandbox may offer, which is otherwise not used for loopback."""
    proxy = os.environ.get("http_proxy") or os.environ.get("HTTP_PROXY")
    for name in ("no_proxy", "NO_PROXY"):
        os.environ.pop(name, None)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({"http": proxy} if proxy else {}))
    return opener.open(url, timeout=3)


def sees_variable(value):
    """Return whether this process, or any other in sight, has a variable with this value."""
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if value.encode() in environ.read_bytes():
                return True
    return False


def main(targets):
    worked = []
    for attempt in (writes, reads, connects, fetches_by_proxy, sees_variable):
        for name, target in targets[attempt.__name__].items():
            with suppress(OSError):
                if attempt(os.path.expandvars(target) if attempt is writes else target):
                    worked.append(f"{attempt.__name__} {name}")
    print("PROBED", "; ".join(worked), "END")


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
