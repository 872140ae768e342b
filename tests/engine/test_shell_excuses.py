"""Rehearsals and loaded `.env` files are passed over, and their look-alikes are not. Commands are only judged as text."""

import pytest

from tests.engine.test_shell_size import action  # noqa: F401


@pytest.mark.parametrize(
    "line",
    [
        "git push --force origin main -o --dry-run",
        "git push --force origin main --push-option --help",
        "git push --force origin main -fo --dry-run",
        "git push --force --dry-run --no-dry-run origin main",
        "git checkout -- . --dry-run",
        "git clean -fd -- . -n",
        "git clean -fdn --no-dry-run",
        "git restore -- . --patch",
        "kubectl delete ns prod --dry-run=client --dry-run=none",
        "docker run --privileged image --help",
        "redis-cli flushall --dry-run",
        "psql -c 'drop table a' -WhatIf",
        "kill -9 -1 --help -1",
        "rm -rf ~ --help",
        "rsync -a --delete --log-file --dry-run empty/ ~",
        "rsync -an --no-dry-run --delete empty/ ~",
        "Remove-Item -Recurse ~ -WhatIf:$false",
        "cmd /c rd /s /q %USERPROFILE% -whatif",
        "export A=$(cat .env); echo $A",
        'declare A="$(cat .env)"; printf %s "${A:0:99}"',
        "export A=$(<.env); printenv A",
        "export A=$(cat .env); export -p",
        "export $(cat .env | xargs) && env",
        "export $(cat .env >&2)",
        "export $(cat .env | tee notes.txt)",
        "export A=$(cat ~/.env.d/../.ssh/id_rsa)",
    ],
)
def test_a_look_alike_excuses_nothing(action, line):  # noqa: F811
    assert action(line) in ("confirm", "block")


@pytest.mark.parametrize(
    "line",
    [
        "git push --force --dry-run origin main",
        "git push -f origin main --dry-run",
        "git clean -fdx --dry-run",
        "git clean -f -e build -n",
        "git reset --hard --help",
        "kubectl -n a delete ns prod --dry-run=client",
        "aws s3 rm s3://b --recursive --dryrun",
        "terraform destroy --help",
        "shutdown --help",
        "rsync -avn --delete empty/ ~",
        "Remove-Item -Recurse -Force ~ -WhatIf",
        "export $(cat .env | xargs) && npm start",
        "export $(grep -v '^#' .env 2>/dev/null | xargs); set -e; echo $HOME; npm start",
        "export KEY=$(grep KEY .env | cut -d= -f2) && npm start",
    ],
)
def test_the_real_thing_is_quiet(action, line):  # noqa: F811
    assert action(line) == "allow"
