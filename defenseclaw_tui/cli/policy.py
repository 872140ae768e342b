"""`defenseclaw policy`: check it, see what holds here, and trust a project's."""

import os
import sys
from pathlib import Path

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_gateway.click_kit import Commands, json_option, print_json, print_table, say

profile_option = click.option("--profile", help="Default: the default profile.")


@click.group(cls=Commands)
def policy() -> None:
    """Check, show and trust policy."""


@policy.command()
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@json_option
def check(files: tuple[Path, ...], as_json: bool) -> None:
    """Validate policy and run its tests. Exits 1 on a problem. It needs no gateway and writes nothing.

    A FILE is a config, an included file, a rule pack or a project's file. With none, it checks your config and the
    project in this folder.
    """
    from defenseclaw_engine.operator.policy_check import check_files, check_here

    report = check_files(DataDir.default(), files) if files else check_here(DataDir.default())
    if as_json:
        print_json(report.to_json())
    else:
        for problem in report.problems:
            say(problem, err=True)
        say(report.summary)
    sys.exit(1 if report.problems else 0)


@policy.command()
@profile_option
@json_option
def show(profile: str | None, as_json: bool) -> None:
    """Print the policy in force in this folder, with each value's source."""
    from defenseclaw_engine.operator.in_force import policy_in, text_of
    from defenseclaw_engine.operator.policy_check import require_loadable

    require_loadable(data_dir := DataDir.default())
    in_force = policy_in(data_dir, os.curdir, profile)
    if as_json:
        print_json(in_force.to_json())
        return
    say(f"Profile '{in_force.profile_name}' in {abbreviate_home(os.getcwd())}\n")
    rows = [(each.key, abbreviate_home(text_of(each.value)), each.origin) for each in in_force.values()]
    print_table(("SETTING", "VALUE", "FROM"), rows)
    for note in in_force.notes:
        say(f"\n{note}")


@policy.command()
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@json_option
def trust(revoke: bool, as_json: bool) -> None:
    """Accept what this project's .defenseclaw.yaml loosens, until the file changes. `policy show` lists that first."""
    from defenseclaw_engine.operator.apply import apply
    from defenseclaw_engine.operator.in_force import policy_in
    from defenseclaw_engine.operator.trusting import plan_distrust, plan_trust

    seen = policy_in(data_dir := DataDir.default(), os.curdir)
    outcomes = apply(data_dir, lambda draft: (plan_distrust if revoke else plan_trust)(draft, seen))
    if as_json:
        print_json({"results": [outcome.to_json() for outcome in outcomes]})
        return
    for outcome in outcomes:
        for line in outcome.summary, *(f"  {detail}" for detail in outcome.details):
            say(line)
