"""What an "always allow" of one command covers. Commands are only judged as text."""

import pytest

from defenseclaw_engine.base.paths import real_paths
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject, activity_of
from defenseclaw_engine.model.workspace import find_workspace
from defenseclaw_engine.policy.judge import Judge


@pytest.fixture
def grants(rules, home):
    (home / "project").mkdir()
    judge, place = Judge(Profile(), "action", rules), find_workspace([home / "project"])

    def of(line):
        (intent := Intent("execute")).commands.append(line.replace("PROJECT", place.cwd))
        subject = Subject("permission", activity=activity_of(intent, place, real_paths))
        while (verdict := judge.judge(subject)).unresolved:
            subject.activity.resolve(verdict.unresolved, real_paths)
        return {step.grant for step in verdict.steps}

    return of


@pytest.mark.parametrize(
    ("granted", "asked"),
    [
        ("git status", "git status --short"),
        ("git status && git log", "git --no-pager log --oneline -5 2>&1"),
        ("git commit -m a", "git commit -am '--- b'"),
        ("pytest a.py", "pytest b.py -q"),
        (".venv/bin/pytest a.py", ".venv/bin/pytest -xk slow PROJECT/tests 2>/dev/null"),
        ("go test ./a", "go test -race -run Slow ./..."),
        ("ls | head", "ls -la src | head -n5"),
        ("npm run test", "npm  run 'test'"),
        ("cd app && make test", "cd app; make test"),
        ("A=1 make > log", "A=1 make > log"),
    ],
)
def test_a_grant_covers_more_of_the_same(grants, granted, asked):
    assert set() < grants(asked) <= grants(granted)


@pytest.mark.parametrize(
    ("granted", "asked"),
    [
        ("npm run test", "npm run deploy"),
        ("yarn run test", "yarn run deploy"),
        ("npm install", "npm install other"),
        ("make -j4 test", "make -j4 test deploy"),
        ("just test", "just test deploy"),
        ("tar tf a.tar", "tar xf a.tar --to-command=./x"),
        ("docker compose ps", "docker compose up"),
        ("gh pr view 1", "gh pr merge 1"),
        ("aws s3 ls", "aws s3 cp a s3://b"),
        ("kubectl config view", "kubectl config use-context prod"),
        ("git stash list", "git stash pop"),
        ("git push origin topic", "git push origin main"),
        ("git diff", "git diff --output=a.py"),
        ("git diff", "git diff --ext-diff"),
        ("git status", "git -C other status"),
        ("git commit -m a", "git commit --amend -m a"),
        ("cargo test", "cargo test --config build.rustc=./x"),
        ("go test ./a", "go test -exec ./x ./a"),
        ("pytest a.py", "pytest -qp plugin"),
        ("pytest a.py", "pytest --basetemp=src"),
        ("pytest a.py", "pytest @options"),
        ("pytest a.py", "pytest /tmp/b.py"),
        ("cat a", "cat ~/diary"),
        ("cat a", "cat ../diary"),
        ("rg a", "rg --pre ./x a"),
        ("sort a", "sort -o b a"),
        ("rm a.log", "rm -r src"),
        ("./ls a", "./ls b"),
        ("echo a", "echo a > a.py"),
        ("echo a > a.txt", "echo a > a.py"),
        ("ls", "(ls) > a.py"),
        ("ls", "ls; > a.py"),
        ("ls", "PATH=.; ls"),
        ("git log", "export GIT_PAGER=./x; git log"),
        ("git diff", "git diff $OPTIONS"),
        ("A=1", "PATH=."),
        ("ssh host 'make clean'", "make clean"),
        ("cd app && ls", "cd /etc && ls"),
        ("ls", "ls ) ("),
        ("ls ) (", "ls"),
        ("ls", "ls;" * 6000 + "make"),
    ],
    ids=lambda line: line[:40],
)
def test_a_grant_covers_nothing_else(grants, granted, asked):
    assert not grants(asked) <= grants(granted)


@pytest.mark.parametrize("line", ["ls ) (", "ls;" * 6000, "x" * (2 << 20)], ids=["unparsed", "programs", "characters"])
def test_a_line_that_was_not_understood_is_granted_by_its_exact_text(grants, line):
    assert len(grants(line)) == 1
    assert grants(line) == grants(line) != grants(line + " ")
