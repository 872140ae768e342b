"""Profiles, rules, the catalog, and a place to try things."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import Any

from textual import on
from textual.containers import Container, Horizontal
from textual.widget import Widget
from textual.widgets import Input, Select, TabbedContent, TabPane

from defenseclaw_engine.agents import catalog
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Profile
from defenseclaw_engine.detect.rules import Rule
from defenseclaw_engine.model.vocabulary import SCAN_SURFACES
from defenseclaw_engine.operator.in_force import policy_in
from defenseclaw_engine.operator.profiles import own_profile, parse_profile, plan_profile, profile_text
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_engine.operator.trial import Trial
from defenseclaw_engine.operator.trusting import plan_distrust, plan_trust
from defenseclaw_tui.screens.forms import Field, Form, TextEditor, picker
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.screens.projects import Projects, facts_in_force
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import ACTION_MARKS, Tone, marked, plain, stacked

_SEVERITY_TONES: dict[str, Tone] = {"CRITICAL": "bad", "HIGH": "warn"}
_FOCUS_OF = {
    "profiles": ".profiles",
    "projects": ".projects",
    "rules": ".rules",
    "search": "#search",
    "catalog": ".agents",
    "trial": "#text",
}


def _rule_cells(rule: Rule) -> Cells:
    return [plain(rule.severity.lower(), _SEVERITY_TONES.get(rule.severity, "quiet")), rule.id]


def _rule_facts(rule: Rule) -> Iterable[Fact]:
    yield "Why", rule.reason
    for label, examples in ("Matches", rule.match), ("Passes", rule.no_match):
        yield label, stacked(plain(example, limit=200) for example in examples[:8])


def _agent_cells(agent: dict[str, Any]) -> Cells:
    evidence = marked(agent["evidence"], "quiet" if agent["evidence"] == "cataloged" else "good")
    return [plain(agent["id"], "strong"), agent["kind"], evidence]


def _agent_facts(agent: dict[str, Any]) -> Iterable[Fact]:
    yield "Launch", " or ".join(map(" ".join, agent["launches"]))
    yield "Evidence", f"{agent['evidence']} {agent['evidence_version']} {agent['evidence_shown']}"
    yield "Registry id", agent["registry_id"] or ""
    yield "Package", ", ".join(agent["npm"] + agent["pypi"])
    yield "Source", f"{agent['source']}, reviewed {agent['reviewed']}"


class PolicyPage(Page):
    NAME = "policy"
    ABOUT = (
        "A profile says what is blocked, asked about and allowed. "
        "Projects, Rules and Try follow the profile that is selected under Profiles."
    )
    AUTO_FOCUS = ".profiles"

    def body(self) -> Iterable[Widget]:
        self._profiles = Rows[str]("PROFILE", "MODE", "USED BY", classes="panel brief profiles")
        self._rules = Rows[Rule](classes="panel rules")
        self._agents = Rows[dict[str, Any]]("AGENT", "KIND", "EVIDENCE", classes="panel agents")
        self._profile_facts, self._rule_facts = Facts(classes="panel"), Facts(classes="panel")
        self._agent_facts, self._result = Facts(classes="panel"), Facts(classes="panel")
        self._search = Input(placeholder="/ to search", id="search", compact=True)
        self._surface = picker(SCAN_SURFACES, "command")
        self._text = Input(placeholder="git push --force origin main", id="text", compact=True)
        self._trial: Trial | None = None
        self._loaded_for: object = None
        self._load, self._judge = Throttled(self, self._load_rules, 0), Throttled(self, self._try, 0.05)
        self._read_values, self._projects = Throttled(self, self._show_values, 0.05), Projects(self.state)
        self._tabs = TabbedContent()
        with self._tabs:
            yield TabPane("Profiles", Container(self._profiles, self._profile_facts, classes="split"), id="profiles")
            yield TabPane("Projects", self._projects, id="projects")
            yield TabPane("Rules", self._search, Container(self._rules, self._rule_facts, classes="split"), id="rules")
            yield TabPane("Catalog", Container(self._agents, self._agent_facts, classes="split"), id="catalog")
            yield TabPane("Try", Horizontal(self._surface, self._text, classes="trial"), self._result, id="trial")

    def on_mount(self) -> None:
        self._agents.show(catalog.report()["agents"], _agent_cells)

    def show(self, snapshot: Snapshot) -> None:
        acp, status = snapshot.config.acp, snapshot.status
        self._known = {} if status.config_error or status.is_managed else acp.profiles or {DEFAULT_PROFILE: Profile()}
        self._why_none = status.config_error or "Your administrator keeps the policy."

        def cells(name: str) -> Cells:
            users = ", ".join(str(binding.id) for binding in status.bindings if binding.profile == name)
            return [plain(name, "strong", limit=80), self._known[name].mode or acp.mode or "observe", users]

        self._profiles.show(self._known, cells, empty="No profile can be shown.")
        self._describe_profile()

    @on(Rows.OptionHighlighted, ".profiles")
    def _describe_profile(self) -> None:
        if (name := self._profiles.current) is None:
            self._profile_facts.show([marked(self._why_none, "warn")])
            return
        self._profile_facts.border_title = plain(name, limit=80)
        self._read_values()
        self._load_if_needed()

    async def _show_values(self) -> None:
        if (name := self._profiles.current) is None:
            return
        try:
            in_force = await asyncio.to_thread(policy_in, self.state.data_dir, None, name)
            self._profile_facts.show(facts_in_force(in_force))
        except DefenseClawError as error:
            self._profile_facts.show([marked(str(error), "bad")])
        if self._tabs.active == "projects":
            self._projects.show(name)

    @on(TabbedContent.TabActivated)
    def _load_if_needed(self) -> None:
        self.refresh_bindings_for(self._tabs.active == "projects")
        if self._tabs.active in ("rules", "trial"):
            self._load()
        elif self._tabs.active == "projects":
            self._projects.show(self._profiles.current)

    async def _load_rules(self) -> None:
        name = self._profiles.current
        if (wanted := (name, self._known.get(name or ""))) == self._loaded_for:
            return
        try:
            self._trial = await self.in_thread(
                "Loading the rules", partial(Trial.of_profile, self.state.data_dir, name)
            )
        except DefenseClawError as error:
            self._trial = None
            for facts in self._rule_facts, self._result:
                facts.show([marked(str(error), "bad")])
            return
        self._loaded_for = wanted
        self._result.border_title = plain(f"Profile '{name or DEFAULT_PROFILE}', in action mode", limit=100)
        self._list_rules()
        self._judge()

    @on(Input.Changed, "#search")
    def _list_rules(self) -> None:
        words = self._search.value.lower().split()
        rules = self._trial.judge.rules.rules.values() if self._trial else ()
        found = [
            rule
            for rule in rules
            if all(word in f"{rule.id} {rule.family} {rule.title} {rule.reason}".lower() for word in words)
        ]
        self._rules.border_title = f"{len(found)} of {len(rules)} rules"
        self._rules.show(found, _rule_cells, empty="No rule matches.")

    @on(Rows.OptionHighlighted, ".rules")
    def _describe_rule(self) -> None:
        if rule := self._rules.current:
            self._rule_facts.border_title = plain(rule.title, limit=80)
            self._rule_facts.show(_rule_facts(rule))

    @on(Rows.OptionHighlighted, ".agents")
    def _describe_agent(self) -> None:
        if agent := self._agents.current:
            self._agent_facts.border_title = agent["name"]
            self._agent_facts.show(_agent_facts(agent))

    @on(Input.Changed, "#text")
    @on(Select.Changed)
    def _trial_changed(self) -> None:
        self._judge()

    async def _try(self) -> None:
        trial, text = self._trial, self._text.value
        surface = next(name for name in SCAN_SURFACES if name == self._surface.value)
        if trial and not text:
            self._result.show(
                [plain("Type a command, a path or some text. Nothing is run, and nothing is recorded.", "quiet")]
            )
        elif trial:
            verdict = await self.in_thread("Judging", partial(trial.verdict, surface, text))
            headline, *reasons = trial.explanation(verdict)
            tone = "good" if verdict.action == "allow" else ACTION_MARKS[verdict.action][1]
            self._result.show([marked(headline, tone).stylize("bold"), *map(plain, reasons)])

    @on(Input.Submitted, "#search")
    def _leave_search(self) -> None:
        self.action_go_to("rules")

    def action_go_to(self, part: str) -> None:
        self.set_focus(None)
        self._tabs.active = "rules" if part == "search" else part
        self.call_after_refresh(self.query_one(_FOCUS_OF[part]).focus)

    def action_back(self) -> None:
        super().action_back() if self._tabs.active == "profiles" else self.action_go_to("profiles")

    @on(Rows.OptionSelected, ".profiles")
    async def _chosen(self) -> None:
        await self.run_action("edit")

    @flow
    async def action_edit(self) -> None:
        if (name := self._profiles.current) is None:
            raise DefenseClawError(self._why_none)
        await self._edit(name, own_profile(Draft(self.state.data_dir), name))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return (action != "trust" or self._tabs.active == "projects") and super().check_action(action, parameters)

    @flow
    async def action_trust(self) -> None:
        if (seen := self._projects.in_force) is None:
            raise DefenseClawError("move to a project first")
        if seen.trust and all(map(seen.trust.of, seen.project)):
            await self.change("Take the trust back?", "Distrust", partial(plan_distrust, seen=seen))
        else:
            await self.change("Trust this project's policy?", "Trust", partial(plan_trust, seen=seen), danger=True)

    @flow
    async def action_new(self) -> None:
        if given := await self.app.push_screen_wait(Form("New profile", [Field("name", "Name")])):
            name = given["name"]
            await self._edit(
                name, own_profile(Draft(self.state.data_dir), name) if name in self._known else Profile(mode="observe")
            )

    async def _edit(self, name: str, profile: Profile) -> None:
        text: str | None = profile_text(profile)
        # Whoever backs out of the review, or meets an error there, gets their text back.
        while (
            text := await self.app.push_screen_wait(TextEditor(f"Profile {name}", text or "", parse_profile))
        ) is not None:
            try:
                if await self.change(f"Change profile {name}?", "Save", partial(plan_profile, name=name, text=text)):
                    return
            except DefenseClawError as error:
                await self.inform("That cannot be saved", [marked(str(error), "bad")])
