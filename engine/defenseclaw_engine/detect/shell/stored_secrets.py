"""Commands that print a stored secret. A password has no shape, so redaction could not recognise it."""

import re

from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.subcommands import Line, line_of, vocabulary

_SECRETS = vocabulary("secret(s) password(s) passwd credential(s) creds passphrase totp otp apikey(s) keyring")
_REVEALS = vocabulary(
    "get show read view reveal access export print decrypt download value cat fetch dump retrieve lookup pull"
)
_ONLY_ABOUT = vocabulary(
    "help docs list ls describe metadata set put create add update delete remove rm rotate policy policies scan test"
    " generate new status report search audit history log commit random"
)
_REVEALING_FLAG = re.compile(
    r"--(?:reveal\S*|with-decryption|(?:show|print|include|with|display|unmask|expose)-(?:secrets?"
    r"|passwords?|values?|sensitive|keys?|credentials?)"
    r"|no-(?:mask|redact)\S*|unmask\S*)|-asplaintext"
).fullmatch
# Where the words alone do not say so. Each pattern sees the arguments with a space on both sides of each.
_BY_PROGRAM = {
    "pass gopass passage": r"^ (?!(?:ls|list|find|search|init|insert|generate|rm|mv|cp|git|sync|edit|version|help|audit"
    r"|fsck|recipients|mounts|config|-c|--clip) )(?!.* (?:-c|--clip) )[^-]|^ show (?!.*-c )",
    "op": r"^ (?:read|inject(?!.* (?:-o|--out-file) )|document get) | item get .*(?:--fields?|--otp|--format[ =]json)",
    "bw rbw bws": r"^ (?:get (?!template|folder|username|uri|org|coll|finger)|export |list items |secret list )",
    "lpass keepassxc-cli keeper dcli": r"^ (?:show|export|get|find-password|note) ",
    "vault bao": r"^ (?:kv get|read(?! sys/)|unwrap|print token) ",
    "kubectl oc k": r"^(?= (?:\S+ )*get (?:\S+ )*?(?:\S+,)?secrets?[ /,])(?!.*(?:\.metadata"
    r"|\bkeys\b)(?!.*\.data)).* (?:-o ?|--output[ =]|--template[ =])(?!name |wide )| view-secret "
    r"| config view .*--(?:raw|flatten)| extract secret",
    "aws": r" configure get \S*(?:secret|token)| (?:get-login-password|get-authorization-token"
    r"|create-access-key|kms decrypt|generate-db-auth-token) ",
    "az": r" (?:keys? list|list-keys|credential (?:show|list|reset)|show-connection-string"
    r"|connection-string list|appsettings list|list-publishing-\S+|create-for-rbac"
    r"|list-connection-strings) (?<!keyvault key list )",
    "gcloud": r" kms decrypt .*--plaintext-file[ =]- | api-keys get-key-string | get-auth-string ",
    "heroku dokku": r"^ (?:config(?::get|:show|:export)?|pg:credentials:url|redis:credentials|auth:token) ",
    "doppler": r"^ secrets (?!.*--only-names)(?:$|-)",
    "infisical": r"^ (?:export |secrets (?:$|-))",
    "railway": r"^ (?:variables|vars) (?!.*(?:--set|set |delete ))",
    "netlify ntl": r"^ env:(?:get|list .*--(?:plain|json)) ",
    "chamber credstash berglas teller summon envchain ejson eyaml": r"^ (?:read|export|env|get|getall|access|show|decrypt) ",
    "sops age rage ansible-vault dotenvx": r"^(?!.* (?:-i|--in-place|-o|--output) (?!- )).* (?:-d|--decrypt|view|cat) |^ (?:get"
    r"|decrypt(?!.* (?:-i|--in-place) )) ",
    "gpg gpg2": r"^(?!.* (?:-o|--output) (?!- )).* (?:-d|--decrypt) \S*(?:secret|pass|cred|env|token|key)",
    "terraform tofu terragrunt": r" output .*-(?:raw|json) .*(?:pass|secret|token|key|cred|conn)",
    "pulumi": r" config get \S*(?i:pass|secret|token|key)",
    "keyring kwallet-query": r"^ get | (?:-r|--read-password) ",
    "git": r"^ credential(?:-\S+)? (?:fill|get) ",
    "nmcli netsh": r" (?:-s|key=clear) ",
    "aws-vault": r"^ export | --json ",
    "rails": r"^ credentials:(?:show|fetch) ",
    "fly flyctl": r"^ (?:auth token|tokens create) ",
    "argocd": r" admin initial-password ",
    "doctl": r"^ databases (?:connection|user (?:get|list)) ",
    "rclone": r"^ (?:config (?:show|dump)|reveal) ",
    "systemd-creds": r"^ (?:cat|decrypt) ",
}
_PATTERNS = {program: re.compile(pattern) for programs, pattern in _BY_PROGRAM.items() for program in programs.split()}
# Their words are the user's own names, or their listings hold no value.
_NOT_BY_WORDS = vocabulary(
    "git gh kubectl oc k docker podman npm pnpm yarn bun pip uv cargo go make just pytest jest vitest brew apt apt-cache"
    " gitleaks trufflehog detect-secrets ggshield security secret-tool pass gopass"
)
_MAY_MATTER = re.compile(r"(?i)secret|pass|cred|otp|key|reveal|decrypt|mask|value|sensitive|redact").search
_MAX_CHARACTERS = 2000


def prints_stored_secret(call: Call, *, is_understood: bool) -> bool:
    text, pattern = f" {' '.join(call.args)[:_MAX_CHARACTERS]} ", _PATTERNS.get(call.program)
    if not (pattern or (not is_understood and _MAY_MATTER(text + call.program))) or not (line := line_of(call)):
        return False
    if pattern and pattern.search(text):
        return True
    return not is_understood and call.program not in _NOT_BY_WORDS and _says_so(call, line)


def _says_so(call: Call, line: Line) -> bool:
    if any(map(_REVEALING_FLAG, line.flags)):
        return True
    if not (verb := line.first(_REVEALS)) or line.parts(verb[0] + 1) & _ONLY_ABOUT:
        return False
    said = line.parts(verb[0] + 1) | {word[0] for word in line.words[verb[0] + 1 : verb[0] + 2] if len(word) == 1}
    # `get-credentials` writes a cluster's login to a file.
    is_login = {"get", "credentials"} <= said and bool(said & {"clusters", "aks"})
    return (bool(said & _SECRETS) or "credential" in call.program) and not is_login
