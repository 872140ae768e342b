"""`desktop://`. Apprise's own desktop services need compiled bindings or another program."""

import os
import subprocess
import sys

from jeepney import DBusAddress, new_method_call
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

_SECONDS = 5
_NAME = "org.freedesktop.Notifications"
# The text comes as arguments, and so is never read as script.
_APPLESCRIPT = "on run words_\ndisplay notification (item 2 of words_) with title (item 1 of words_)\nend run"


def show(title: str, body: str) -> None:
    if sys.platform == "darwin":
        argv = ["/usr/bin/osascript", "-e", _APPLESCRIPT, title, body]
        subprocess.run(argv, check=True, capture_output=True, timeout=_SECONDS)
        return
    server = DBusAddress("/org/freedesktop/Notifications", _NAME, _NAME)
    call = new_method_call(
        server, "Notify", "susssasa{sv}i", ("DefenseClaw", 0, "dialog-warning", title, body, [], {}, -1)
    )
    address = os.environ.get("DBUS_SESSION_BUS_ADDRESS") or f"unix:path=/run/user/{os.getuid()}/bus"
    with open_dbus_connection(address) as bus:
        unwrap_msg(bus.send_and_get_reply(call, timeout=_SECONDS))
