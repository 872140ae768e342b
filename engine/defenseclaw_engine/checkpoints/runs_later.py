"""The files of a project that decide what runs later, outside any sandbox."""

import re
from collections.abc import Collection, Iterable, Iterator

from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints import repositories
from defenseclaw_engine.checkpoints.tree import Difference, Entry, Trees

_AGENTS = {
    ".claude": "settings.json settings.local.json hooks",
    ".codex": "config.toml hooks.json rules",
    ".cursor": "hooks.json mcp.json cli.json cli-config.json",
    ".github": "hooks",
    ".kiro": "settings agents hooks",
    **dict.fromkeys((".gemini", ".qwen"), "settings.json policies trustedFolders.json"),
    **dict.fromkeys((".kimi", ".kimi-code", ".vibe"), "config.toml mcp.json hooks.toml agents"),
    **dict.fromkeys((".augment", ".factory"), "settings.json settings.local.json"),
    **dict.fromkeys(
        (".opencode", ".kilo"),
        "plugin plugins tool tools agent agents mode modes opencode.json opencode.jsonc kilo.json kilo.jsonc",
    ),
}
_EDITORS = {
    ".vscode": "tasks.json launch.json settings.json mcp.json",
    ".zed": "tasks.json debug.json settings.json",
    ".idea": "runConfigurations startup.xml watcherTasks.xml",
}
# From the top of a project. A folder stands for all that it holds.
PLACES = (
    *(f"{folder}/{name}" for folder, names in (_AGENTS | _EDITORS).items() for name in names.split()),
    *(".defenseclaw.yaml", ".envrc", ".mcp.json", "opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc"),
    *(".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml"),
    *(".git/config", ".git/hooks", ".git/info/attributes", ".git/commondir"),
)
# What `git init`, `clone`, `push -u`, `remote add` and the like write, and which runs nothing.
_ORDINARY_SETTING = re.compile(
    r"(?:branch\.[\w-]+|user\.(?:name|email|signingkey)|(?:remote|submodule)\.(?:fetch|active|url(?!\s*=.*::))"
    r"|pull\.(?:rebase|ff)|push\.(?:default|autosetupremote)|lfs\.repositoryformatversion|extensions\.(?:objectformat|refstorage)"
    r"|core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|worktree))\s*=.*",
    re.IGNORECASE,
).fullmatch
_SECTION = re.compile(r'\s*\[([\w.-]+)(?:\s+"(?:[^"\\]|\\.)*")?\](.*)', re.DOTALL).fullmatch
_MAX_CONFIG_BYTES = 1 << 20


def among(trees: Trees, differences: Iterable[Difference], folders: Collection[str]) -> Iterator[str]:
    places = [f"{folder}/{place}" for folder in folders for place in PLACES]
    first_parts = tuple(places)
    for difference in differences:
        path, old, new = difference
        git, inner = repositories.split(path)
        if all(not entry or entry.kind == "folder" for entry in (old, new)):
            continue
        if not git:
            if path.startswith(first_parts) and any(is_within(path, place) for place in places):
                yield path
        elif new and (repositories.is_setting(difference) or inner == "hooks" or (old and not inner)):
            is_config = inner.rpartition("/")[2] == "config" and "hooks/" not in inner
            if not is_config or _unusual_settings(trees, old) != _unusual_settings(trees, new):
                yield path


def _unusual_settings(trees: Trees, config: Entry | None) -> list[object]:
    if not config:
        return []
    if config.kind != "file" or config.left_out or config.size > _MAX_CONFIG_BYTES:
        return [config]
    found, section = list[object](), ""
    for line in b"".join(trees.pieces(config)).decode(errors="replace").split("\n"):
        if header := _SECTION(line):
            section, line = header.groups()
        if (line := line.strip()) and line[0] not in "#;" and not _ORDINARY_SETTING(f"{section}.{line}"):
            found.append((section, line))
    return found
