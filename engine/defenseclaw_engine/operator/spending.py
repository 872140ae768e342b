"""Spend under every budget: the profiles', and those that projects' files set."""

import os
from collections.abc import Iterator
from contextlib import suppress

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.budget.status import Allowance, Spending, read_spending
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.in_force import policy_in
from defenseclaw_engine.operator.projects import latest_turns
from defenseclaw_engine.policy.project_files import project_files


def all_spending(data_dir: DataDir) -> Spending:
    return read_spending(data_dir, list(_of_projects(data_dir)))


def _of_projects(data_dir: DataDir) -> Iterator[Allowance]:
    """Among this folder and those of the latest sessions."""
    acp, latest = load_config(data_dir).acp, latest_turns(data_dir)
    projects = {folder: _project_with_budget(folder) for folder in {os.curdir, *(turn.folder for turn in latest)}}
    sessions: dict[tuple[str, str], set[str]] = {}
    for folder, client, agent, session in (turn for turn in latest if projects[turn.folder]):
        sessions.setdefault((projects[folder], acp.assigned_profile(BindingId(client, agent))[0]), set()).add(session)
    if (here := projects[os.curdir]) and all(project != here for project, _ in sessions):
        sessions[here, acp.default_profile] = set()
    for (project, name), ids in sorted(sessions.items()):
        # The session's profile may be gone by now.
        with suppress(DefenseClawError):
            in_force = policy_in(data_dir, project, name)
            if (profile := in_force.layered.profile).budget and profile.budget != in_force.base.budget:
                yield Allowance(name, profile.mode or "observe", profile.budget, project, frozenset(ids))


def _project_with_budget(folder: str) -> str:
    files = [file for file in project_files([folder]) if b"budget" in file.data]
    return os.path.dirname(files[-1].path) if files else ""
