"""Tells which catalog agent, or which guard, a command line launches. Nothing is run to find out."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent, load_catalog
from defenseclaw_engine.agents.wrappers import Argv, InnerCommand, unwrap
from defenseclaw_engine.launch.command_line import Launch, UsageError

_RUNNERS = [
    ["npx"], ["bunx"], ["pnpx"], ["uvx"], ["pnpm", "dlx"], ["yarn", "dlx"], ["npm", "exec"], ["npm", "x"], ["bun", "x"],
    ["uv", "tool", "run"], ["uv", "run"], ["pipx", "run"],
]  # fmt: skip
_RUNNER_VALUES = ("-p", "--package", "--from", "--spec", "--python", "--with", "--registry", "--index", "--index-url")
_PACKAGE_NAME = re.compile(r"@?[^@\[=<>~!]*")


@dataclass(frozen=True)
class AgentLaunch:
    agent: str
    inner: InnerCommand
    # None where a package runner fetches the agent each time, so that there is nothing to pin.
    program: str | None
    args: Argv


@dataclass(frozen=True)
class GuardLaunch:
    launch: Launch
    inner: InnerCommand
    # The words before the guard's options.
    command: Argv


def guard_launch(argv: Argv) -> GuardLaunch | None:
    for inner in unwrap(argv):
        start = next((at for at, word in enumerate(inner.argv) if word.startswith("--")), 0)
        if start and any(word.startswith("--contract-lock") for word in inner.argv):
            with suppress(UsageError):
                return GuardLaunch(Launch.parse(inner.argv[start:]), inner, inner.argv[:start])
    return None


def agent_launch(argv: Argv) -> AgentLaunch | None:
    for inner in unwrap(argv):
        name, program, args = _target(inner.argv)
        for agent_id, agent in load_catalog().agents.items():
            if _is_acp_launch(agent, name, program, args):
                return AgentLaunch(agent_id, inner, program, args)
    return None


def fetched_package(argv: Argv) -> str | None:
    """What a runner such as `npx` would fetch."""
    name, program, _ = _target(argv)
    return None if program else name


def _target(argv: Argv) -> tuple[str, str | None, Argv]:
    """The name of the program or package, its local executable if it has one, and its arguments."""
    # macOS finds a program whatever its letter case.
    words = [re.sub(r"\.(?:exe|cmd)$", "", os.path.basename(argv[0]).lower()), *argv[1:]]
    if runner := next((runner for runner in _RUNNERS if words[: len(runner)] == runner), None):
        at = len(runner)
        while at < len(words) and words[at].startswith("-"):
            at += 2 if words[at] in _RUNNER_VALUES else 1
        args = words[at + 1 :]
        return _package_name("".join(words[at : at + 1])), None, args[1:] if args[:1] == ["--"] else args
    if words[0] in ("node", "bun") and len(argv) > 1:
        package = re.search(r".*/node_modules/((?:@[^/]+/)?[^/.][^/]*)/", argv[1])
        return (
            package[1] if package else os.path.basename(argv[1]),
            argv[1] if os.access(argv[1], os.X_OK) else None,
            argv[2:],
        )
    return words[0], argv[0], argv[1:]


def _package_name(spec: str) -> str:
    return match[0] if (match := _PACKAGE_NAME.match(spec)) else spec


def _is_acp_launch(agent: Agent, name: str, program: str | None, args: Argv) -> bool:
    is_package = name in map(_package_name, agent.npm + agent.pypi)
    given = {arg.removesuffix("=true") for arg in args}
    return any(
        (is_package or (name == launcher and executables.is_launch_of(agent, program or name)))
        and given.issuperset(arg.removesuffix("=true") for arg in needed)
        for launcher, *needed in agent.launches
    )
