"""A profile and its rules as bytes, from which a guard builds the same judge as its gateway has."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.policy.judge import Judge


def dump(profile: Profile, rules: RuleBook, policy_files: Sequence[str]) -> bytes:
    return msgspec.json.encode([profile.model_dump(mode="json"), list(map(msgspec.Raw, rules.packs)), policy_files])


def load(data: bytes, mode: Mode, cache: Path) -> Judge:
    profile, packs, policy_files = msgspec.json.decode(data)
    return Judge(Profile.model_validate(profile), mode, RuleBook.of_packs(packs, cache), policy_files=policy_files)
