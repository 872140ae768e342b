"""Keeps git from saving logins in a home that is read-only."""

import os
import shlex

_STORES = ("~/.git-credentials", "~/.config/git/credentials")
# Asks the user's own helpers, whichever a repository has, and ignores `store` and `erase`.
_ONLY_GET = '!f() { test "$1" != get || GIT_CONFIG_PARAMETERS= git credential fill; }; f'


def environment() -> dict[str, str]:
    """The `store` helper rewrites its file after each login, and would print "fatal" on every fetch and push."""
    if not any(os.path.exists(os.path.expanduser(path)) for path in _STORES):
        return {}
    # Not GIT_CONFIG_KEY_0: agents drop variables whose names look secret, and git fails on half a setting.
    return {"GIT_CONFIG_PARAMETERS": f"'credential.helper=' {shlex.quote(f'credential.helper={_ONLY_GET}')}"}
