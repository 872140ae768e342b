"""Private keys against mentions of them, and text that is full of hits."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.policy.judge import Judge
from tests.support.samples import expand, private_key, token

HEADER = private_key()[0].splitlines()[0]
NAMES = [
    "src/main/java/com/acme/security/keys/PemKeyLoader.java",
    "/home/dev/work/Shop/services/api/v2/internal/crypto/load.go",
    "loadPrivateKeyFromEncryptedPemFileWithPassphrase()",
    "AbstractRSAPrivateKeyFactoryBeanConfigurationTest",
]


@pytest.fixture
def hidden(rules):
    """What is redacted from a text that arrives in these pieces."""
    judge = Judge(Profile(), "action", rules)

    def of(*pieces):
        found, behind, carry = [], b"", ""
        for piece in pieces:
            text = behind + piece.encode()
            verdict = judge.judge(Subject("output", [("output", text)], look_behind=len(behind), carry=carry))
            found += [text[span.start : span.end].decode() for span in verdict.spans]
            behind, carry = text[-400:], verdict.carry
        return found

    return of


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("between", [" is checked in ", "\n", '");\n    '])
def test_a_mention_of_the_header_hides_nothing(hidden, between, name):
    pieces = [f"The line {HEADER}", between, name, " and ", name, " too"]
    assert hidden("".join(pieces)) == hidden(*pieces) == []


@given(st.integers(0, 20), st.integers())
def test_a_key_after_a_mention_is_hidden_whole(hidden, words, seed):
    key, lines = private_key(seed)
    key = key.replace("\n", "\nProc-Type: 4,ENCRYPTED\nComment: a key of mine\n\n", 1)
    text = f"{HEADER} {'word ' * words}\n{key}\n{NAMES[0]}"
    assert hidden(text) == hidden(*text.splitlines(keepends=True)) == lines


LINES = {
    "used ghp_{alnum:36} today": True,
    "used ghp_{alnum:20}xxxxx{alnum:11} today": False,
    "api_key={alnum:30}7": True,
    "next_token={alnum:30}7": False,
    "api_key=settings.production.api_key": False,
    "password = 'é{alnum:14}7'": True,
    "password = 'hunter2!!'": False,
}


@given(st.lists(st.sampled_from(list(LINES)), min_size=1, max_size=5), st.sampled_from([1, 60]))
def test_a_line_among_many_is_judged_as_it_is_alone(hidden, templates, repeats):
    lines = [expand(template, seed) + "\n" for seed, template in enumerate(templates * repeats)]
    assert hidden("".join(lines)) == [value for line in lines for value in hidden(line)]
    assert [bool(hidden(expand(template))) for template in templates] == [LINES[template] for template in templates]


def test_a_log_full_of_tokens_takes_few_calls_for_each(hidden):
    """Counting calls holds the cost of a hit down without a clock."""
    lines = [f"request {n} token={token(n)} ok\n" for n in range(1000)]
    hidden(lines[0])
    events = []
    sys.setprofile(lambda _frame, event, _arg: events.append(event))
    try:
        found = hidden("".join(lines))
    finally:
        sys.setprofile(None)
    assert len(found) == len(lines)
    assert events.count("call") < 50 * len(lines)
