"""Checks policy with no gateway, and writes nothing."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.base.yaml_file import YamlFile
from defenseclaw_engine.config.load import ConfigFiles, load_files
from defenseclaw_engine.config.models import Config, Profile
from defenseclaw_engine.config.resolve import profile_named
from defenseclaw_engine.detect.book import NO_RULES, RuleBook, pack_file
from defenseclaw_engine.launch.protected import guard_files
from defenseclaw_engine.model.project_file import PROJECT_FILE, ProjectFile
from defenseclaw_engine.model.workspace import Workspace, find_workspace
from defenseclaw_engine.operator import policy_lint
from defenseclaw_engine.operator.in_force import built_in_rules
from defenseclaw_engine.operator.policy_tests import run_examples, run_tests
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.layering import layer, with_modes
from defenseclaw_engine.policy.loaded import pack_paths, rules_for
from defenseclaw_engine.policy.project_files import folders_of_policy, project_files, read_project_file
from defenseclaw_engine.policy.project_settings import OWN_KEYS, wishes_in, yaml_of
from defenseclaw_engine.policy.trust import Trust, Trusted, digest_of

_CONFIG_KEYS = {"acp", "gateway", "include", "config_version", "deployment_mode", "profiles"}
_MISNAMED = ".defenseclaw.yml"


@dataclass
class Report:
    # A gateway would refuse to load these.
    errors: list[str] = field(default_factory=list)
    # Failed tests and examples, and settings that have no effect.
    mistakes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    tests: int = 0
    examples: int = 0
    config: Config | None = None

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(self.errors + self.mistakes))

    @property
    def summary(self) -> str:
        counts = {
            "file": len(set(self.files)),
            "test": self.tests,
            "example": self.examples,
            "problem": len(self.problems),
        }
        files, tests, examples, problems = (counted(n, noun) for noun, n in counts.items())
        return f"Checked {files}, {tests} and {examples}: {problems if self.problems else 'no problems'}."

    def to_json(self) -> dict[str, Any]:
        counts = {"files": list(dict.fromkeys(self.files)), "tests": self.tests, "examples": self.examples}
        return {"ok": not self.problems, "problems": self.problems, **counts}


def check_config(data_dir: DataDir) -> Report:
    """config.yaml, with what it includes and every profile's packs. It may cache compiled rules, as `scan` does.

    Notification URLs are left out, since loading their services would slow every `status`.
    """
    with (check := _Check(data_dir, writes_cache=True)).noting_errors():
        check.config(load_files(data_dir), data_dir)
    return check.report


def require_loadable(data_dir: DataDir) -> None:
    """What a gateway refuses is not the policy in force."""
    for error in check_config(data_dir).errors:
        raise DefenseClawError(error)


def problems_in(data_dir: DataDir) -> list[str]:
    return check_config(data_dir).problems


def check_here(data_dir: DataDir) -> Report:
    """The config, and the current folder's project on top of its default profile."""
    with (check := _Check(data_dir)).noting_errors():
        check.config(files := load_files(data_dir), data_dir)
        check.urls(files)
        check.misnamed(Path(folder, _MISNAMED) for folder in folders_of_policy([os.curdir]))
        if (project := project_files([os.curdir])) and not check.report.errors:
            profile = profile_named(files.config.acp, files.config.acp.default_profile)
            check.project(project, profile, rules_for(profile, check.built_in, data_dir))
    return check.report


def check_files(data_dir: DataDir, paths: Iterable[Path]) -> Report:
    """Each by itself, so that it comes out the same on every machine."""
    check = _Check(data_dir)
    for path in paths:
        with check.noting_errors():
            check.file(Path(os.path.realpath(path.parent), path.name))
    return check.report


class _Check:
    def __init__(self, data_dir: DataDir, *, writes_cache: bool = False) -> None:
        self.report, self._data_dir, self._writes_cache = Report(), data_dir, writes_cache

    @functools.cached_property
    def built_in(self) -> RuleBook:
        """Not loaded for a config that has no pack, exception or test."""
        return built_in_rules(self._data_dir, writes_cache=self._writes_cache)

    @contextmanager
    def noting_errors(self, among: list[str] | None = None) -> Iterator[None]:
        try:
            yield
        except DefenseClawError as error:
            (self.report.errors if among is None else among).append(str(error))

    def file(self, path: Path) -> None:
        """Its name, or else its keys, say what kind of file it is."""
        if not os.path.lexists(path):
            raise DefenseClawError(f"{path} does not exist")
        self.misnamed([path] * (path.name == _MISNAMED))
        data = b"" if path.name == PROJECT_FILE else read_bytes(path) or b""
        if (file := YamlFile(data, path)).at(["rules"]) is not None:
            self.pack(file, self.built_in.extended(file))
        elif isinstance(file.value, dict) and file.value.keys() & _CONFIG_KEYS:
            self.config(files := ConfigFiles(data, path, is_included=path.name != "config.yaml"), DataDir(path.parent))
            self.urls(files)
        elif not data.strip() and path.name not in (PROJECT_FILE, "config.yaml"):
            raise DefenseClawError(f"{path} is empty, so it would be refused as an include or a rule pack")
        else:
            self.project([read_project_file(str(path))], Profile(), self.built_in)

    def config(self, files: ConfigFiles, packs_from: DataDir) -> None:
        acp, self.report.config = files.config.acp, files.config
        self.report.files += [str(file.path) for file in files.files if file.value]
        self._note(files.files[-1].fault(*fault) for fault in policy_lint.misplaced_keys(files.files[-1]))
        self._note(files.fault(*fault) for fault in policy_lint.faults_in_assignments(acp))
        rules_of = functools.cache(lambda name: rules_for(profile_named(acp, name), self.built_in, packs_from))
        for name, profile in acp.profiles.items():
            with self.noting_errors():
                rules = rules_of(name) if profile.rule_packs or profile.exceptions else NO_RULES
                faults = policy_lint.faults_in(profile, rules)
                self._note(files.fault(["acp", "profiles", name, *location], why) for location, why in faults)
                for path in (path for path in pack_paths(profile, packs_from) if str(path) not in self.report.files):
                    self.pack(pack_file(path), rules_of(name))
        for file in (file for file in files.files if file.at(["tests"]) and not self.report.errors):
            own = list(file.at(["acp", "profiles"]) or ())
            usual = file.at(["acp", "default_profile"]) or (own[0] if len(own) == 1 else acp.default_profile)

            def trial_for(name: str, usual: str = usual, file: YamlFile = file) -> Trial:
                return self._trial(profile_named(acp, name or usual), rules_of(name or usual), file)

            self._run_tests(file, trial_for)

    def urls(self, files: ConfigFiles) -> None:
        self._note(files.fault(*fault) for fault in policy_lint.faults_in_urls(files.config.gateway.notify.urls))

    def misnamed(self, paths: Iterable[Path]) -> None:
        self._note(f"{path} is never read; rename it to {PROJECT_FILE}" for path in paths if os.path.lexists(path))

    def pack(self, file: YamlFile, rules: RuleBook) -> None:
        self.report.files.append(str(file.path))
        results = list(run_examples(file, rules, self._workspace(file)))
        self.report.examples += len(results)
        self._note(results)
        self._run_tests(file, lambda _: self._trial(Profile(), rules, file))

    def project(self, project: list[ProjectFile], profile: Profile, rules: RuleBook) -> None:
        """As it is once trusted."""
        trust = Trust(files={file.path: Trusted(digest_of(file), 1) for file in project})
        layered = layer(with_modes(profile, profile.mode or "observe"), rules, project, trust)
        self.report.mistakes += layered.problems
        for each in project:
            self.report.files.append(each.path)
            if (file := wishes_in(each).file) is None or layered.problems:
                continue
            own = Profile.model_validate({k: v for k, v in (file.value or {}).items() if k not in OWN_KEYS})
            self._note(file.fault(*fault) for fault in policy_lint.faults_in(own, layered.rules))
            for _, pack in each.packs:
                self.pack(yaml_of(pack), layered.rules)
            self._run_tests(file, lambda _, file=file: self._trial(layered.profile, layered.rules, file))  # type: ignore[misc]

    def _run_tests(self, file: YamlFile, trial_for: Callable[[str], Trial]) -> None:
        with self.noting_errors(self.report.mistakes):
            results = list(run_tests(file, functools.cache(trial_for)))
            self.report.tests += len(results)
            self._note(results)

    def _trial(self, profile: Profile, rules: RuleBook, file: YamlFile) -> Trial:
        return Trial(Judge(profile, "action", rules), self._workspace(file))

    def _workspace(self, file: YamlFile) -> Workspace:
        """A project's file is tested in its project, and any other in an empty one."""
        folder = file.path.parent if file.path.name == PROJECT_FILE else Path.home() / "project"
        return find_workspace([str(folder)], guard_files=guard_files(self._data_dir))

    def _note(self, results: Iterable[object]) -> None:
        self.report.mistakes += map(str, filter(None, results))
