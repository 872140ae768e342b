import pytest

from defenseclaw_engine.agents.known_secrets import env_files, secrets_among, secrets_in_env_file
from tests.support.samples import expand

SHORT, LONG = expand("{alnum:14}"), expand("{alnum:32}")


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        (f"export DBPASS={SHORT} # prod", SHORT),
        (f"OPENAI_KEY_2='{SHORT}'\r", SHORT),
        (f"\ufeffG_PASSWORD=<{SHORT}", f"<{SHORT}"),
        (f"AWS_SECRET_ACCESS_KEY=/a/{LONG}+", f"/a/{LONG}+"),
        (f"#OLD_SIGNING={LONG}", LONG),
        (f"RPC_URL=https://rpc.test/v2/{LONG}", LONG),
        (f"DATABASE_URL=postgres://app:{SHORT}@db:5432/app", SHORT),
        (f'SQL="Server=db;Password={SHORT};"', SHORT),
        ("ADMIN_PASSWORD=sunflowerseeds", "sunflowerseeds"),
        ('MNEMONIC="one two three four five six"', "one two three four five six"),
    ],
)
def test_a_secret_as_people_write_it(line, secret):
    assert secrets_in_env_file(line) == {secret}


@pytest.mark.parametrize(
    "line",
    [
        "LLM_MODEL=Qwen/Qwen3-Coder-480B-A35B-Instruct",
        "POSTGRES_PASSWORD=shop_api",
        "DB_PASSWORD=postgres",
        "SORT_KEY=created_at",
        "AWS_SECRETS_REGION=us-east-1",
        "PASSWORD_HASHER=argon2id",
        "SSH_KEY=id_ed25519",
        "TLS_KEY=/etc/ssl/private/site-2027.key",
        "GOOGLE_APPLICATION_CREDENTIALS=service-account.json",
        "TOKEN_ISSUER=https://auth.example.com",
        "API_KEY=your-api-key-goes-right-here",
        "MAX_TOKEN=100000000",
        f"RELEASE={expand('{hex:40}')}",
    ],
)
def test_an_ordinary_setting(line):
    assert secrets_in_env_file(line) == set()


def test_a_launch_variable_needs_a_telling_name():
    assert secrets_among({"BILLING_API_KEY": SHORT, "INVOCATION": LONG, "PWD": "/home/Work2027"}) == {SHORT}


def test_env_files_are_found_in_packages_but_not_in_dependencies(home):
    for name in ".env", ".env.example", "apps/api/.env.local", "node_modules/a/.env":
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    assert env_files(str(home)) == [f"{home}/.env", f"{home}/apps/api/.env.local"]
