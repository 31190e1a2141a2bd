"""The open devices. Estimators share them, since opening one takes far longer than a small prediction."""

import atexit
import os
import sys
import threading

from ._messages import Listener
from ._native import Device

# A device does one job at a time, so each thread has its own. They close when the thread ends.
OF_THREAD = threading.local()
# Closing a device saves its caches.
atexit.register(lambda: vars(OF_THREAD).clear())


def open_device(listener: Listener, name: str | int | None, threads: int | None) -> Device:
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be 1 or more, or None for all cores; got {threads}")
    devices: dict[tuple[int, str | None, int | None], Device] = vars(OF_THREAD).setdefault("devices", {})
    # A forked process cannot use its parent's devices, so the key holds the process.
    key = (os.getpid(), None if name is None else str(name), threads)
    if key not in devices:
        quieten_mesa()
        devices[key] = Device(listener, *key[1:])
    return devices[key]


def quieten_mesa() -> None:
    """Stops Mesa from printing an error when it looks for a Wayland display and there is no runtime folder.

    An absolute display path avoids the error. A relative one cannot be reached without that folder, so nothing is lost.
    """
    is_absolute = os.environ.get("WAYLAND_DISPLAY", "").startswith("/")
    if sys.platform == "linux" and "XDG_RUNTIME_DIR" not in os.environ and not is_absolute:
        os.environ["WAYLAND_DISPLAY"] = "/nonexistent"
