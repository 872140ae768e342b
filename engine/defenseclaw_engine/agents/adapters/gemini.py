"""Gemini CLI asks before it writes or runs anything. A policy file makes it ask before sensitive reads too."""

import re
import tomllib
from pathlib import Path

from defenseclaw_engine.agents.adapter import Arrangement, Permission
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.launch.launchers import package_version
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.workspace import Workspace

# The oldest release that was seen to take `--policy`. An unknown option would stop it from starting.
_SINCE = (0, 72)
_POLICY = Path(__file__).with_name("gemini.toml")
# Gemini would run these unasked, but for our policy.
_READ_ONLY = re.compile(r"(?:cat|head|tail|grep|ls|wc|stat) [^<>$`]*")


def arrange(arranged: Arrangement, cwd: str) -> None:
    own, project = Path(arranged.env.get("GEMINI_CLI_HOME") or Path.home(), ".gemini"), Path(cwd, ".gemini")
    # `--policy` replaces the user's list of policy paths, and outranks a project's or an extension's rules.
    names_policies = any(arg.startswith("--policy") for arg in arranged.argv) or any(
        b"policyPaths" in (read_bytes(folder / "settings.json") or b"") for folder in (own, project)
    )
    has_lesser_rules = any(project.glob("policies/*.toml")) or any(own.glob("extensions/*/policies/*.toml"))
    version = tuple(map(int, re.findall(r"\d+", package_version(Path(arranged.argv[0])))[:2]))
    if version >= _SINCE and not names_policies and not has_lesser_rules:
        arranged.argv += ["--policy", str(own / "policies"), "--policy", str(_POLICY)]
        own_rules = b"".join(read_bytes(file) or b"" for file in own.glob("policies/*.toml"))
        if b"read_file" not in own_rules and b"run_shell_command" not in own_rules:
            arranged.own_settings = _stock_settings


def _stock_settings(_workspace: Workspace, _mode: str, intent: Intent, programs: list[str]) -> Permission:
    only_reads = programs and all(_READ_ONLY.fullmatch(program) for program in programs)
    sensitive = tomllib.loads(_POLICY.read_text())["rule"][0]["argsPattern"]
    return "allow" if intent.kind == "read" or (only_reads and re.search(sensitive, " ".join(programs))) else "ask"
