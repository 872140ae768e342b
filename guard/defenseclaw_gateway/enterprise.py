"""`defenseclaw-gateway enterprise acp`: managed credentials."""

import sys
from collections.abc import Callable
from typing import Any

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_gateway.click_kit import json_option, machine_dir_option, print_json, print_table, say

_OPERATIONS = {
    "enroll": ("Give a user a credential for one client, agent and profile.", "Enrolled"),
    "verify": ("Check an enrollment against policy and the user's copy.", "Verified"),
    "rotate": ("Replace a credential. Open sessions go on with the new one.", "Rotated"),
    "revoke": ("End a credential, and the sessions that use it.", "Revoked"),
}
_ID = click.IntRange(0, (1 << 32) - 2)
_SELECTORS = [
    click.option("--user", help="The user's name."),
    click.option("--uid", type=_ID, help="With --gid and --user-home, in place of --user."),
    click.option("--gid", type=_ID),
    click.option("--user-home", metavar="FOLDER"),
    *(click.option(f"--{name}", required=True) for name in ("client", "agent", "profile")),
]


@click.group()
def enterprise() -> None:
    """Administer a managed machine."""


@enterprise.group()
def acp() -> None:
    """Enroll users, and verify, rotate or revoke their credentials."""


def _reporting(as_json: bool, work: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
    """Returns the result if it is still to be printed as text."""
    try:
        result = work()
    except DefenseClawError as error:
        if not as_json:
            raise
        print_json({"ok": False, "error": str(error)})
        sys.exit(1)
    if as_json:
        print_json({"ok": True, **result})
    return None if as_json else result


def _add_operation(name: str, meaning: str, done: str) -> None:
    def command(data_dir: DataDir, as_json: bool, **selectors: Any) -> None:
        from defenseclaw_engine.managed import enrollment

        if (selectors["user"] is None) == (selectors["uid"] is None):
            raise click.UsageError("give --user, or all of --uid, --gid and --user-home")
        if result := _reporting(as_json, lambda: getattr(enrollment, name)(data_dir, enrollment.select(**selectors))):
            verb = "Nothing was enrolled as" if result.get("revoked") is False else done
            say("{} {principal} for {client}/{agent} with profile '{profile}'.".format(verb, **result))
            if "next" in result:
                say(f"Next, as that user:\n  {result['next']}")

    for option in reversed([*_SELECTORS, machine_dir_option, json_option]):
        command = option(command)
    acp.command(name, help=meaning)(command)


for _name, (_meaning, _done) in _OPERATIONS.items():
    _add_operation(_name, _meaning, _done)


@acp.command("list")
@machine_dir_option
@json_option
def list_enrollments(data_dir: DataDir, as_json: bool) -> None:
    """List the enrollments."""
    from defenseclaw_engine.managed.enrollment import enrolled

    def listing() -> dict[str, Any]:
        return {"enrollments": [record.selector.report() | {"issued": record.issued} for record in enrolled(data_dir)]}

    if result := _reporting(as_json, listing):
        columns = ["principal", "client", "agent", "profile", "issued"]
        print_table(
            [name.upper() for name in columns], ([row[name] for name in columns] for row in result["enrollments"])
        )
