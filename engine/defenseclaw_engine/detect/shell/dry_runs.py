"""Recognises dry runs and `--help`, which change nothing. A flag's name used as some other argument does not count."""

import re

from defenseclaw_engine.detect.shell.script import Call

# The dry-run flags that each program has. Any program may also be given `--help` as its first argument.
_FLAGS = {
    "--help": "git gh glab npm pnpm yarn cargo gem pip pipx uv brew docker podman nerdctl docker-compose kubectl oc helm"
    " eksctl kops kubeadm argocd flux velero minikube kind k3d terraform tofu pulumi cdk aws gcloud az doctl heroku fly"
    " flyctl vercel wrangler firebase supabase rclone restic borg prisma rails manage.py artisan alembic systemctl"
    " apt apt-get defenseclaw defenseclaw-gateway",
    "--dry-run": "git npm pnpm uv docker docker-compose kubectl oc helm kubeadm aws gcloud azcopy rclone s3cmd rsync"
    " restic borg systemctl apt apt-get dpkg mongorestore defenseclaw",
    "--dry-run=client": "kubectl oc helm",
    "--dry-run=server": "kubectl oc helm",
    "--dryrun": "aws",
    "-n": "rsync",
}
_REHEARSALS = {(program, flag) for flag, programs in _FLAGS.items() for program in programs.split()}
_CMDLET = re.compile(r"(?:remove|clear|format|stop|restart|set|add|new|register|initialize)-[a-z0-9]+|ri")
# Options known to take no value. After any other, `--dry-run` may be that option's value and not a flag.
_TAKES_NO_VALUE = re.compile(
    r"--\S+=.*|--(?:force|force-with-lease|all|recursive|delete|mirror|prune|tags|hard|volumes|yes|quiet|verbose)"
    r"|(?i:-force|-recurse)"
)
_SWITCH_LETTERS = {
    "git": "dfnquvxX",
    "rsync": "ahlnprtvzP",
    "docker": "afv",
    "kubectl": "A",
    "apt": "y",
    "apt-get": "y",
}
_TAKEN_BACK = re.compile(r"--no-(?:dry|n\Z)|--dry-?run=(?!client\Z|server\Z)|(?i:-whatif:)")
# The arguments after one of these words belong to another program.
_HANDS_OVER = ("--", "run", "exec")


def is_taken_back(call: Call) -> bool:
    return any(map(_TAKEN_BACK.match, call.args))


def is_dry_run(call: Call) -> bool:
    if call.args[:1] == ["--help"]:
        return True
    may_be_value = False
    for word in call.args:
        if word in _HANDS_OVER:
            break
        is_group = word[:1] == "-" and not word[1:].strip(_SWITCH_LETTERS.get(call.program, ""))
        flags = [f"-{letter}" for letter in word[1:]] if is_group else [word]
        has_flag = any((call.program, flag) in _REHEARSALS for flag in flags)
        if not may_be_value and (has_flag or (word.lower() == "-whatif" and _CMDLET.fullmatch(call.program))):
            return not is_taken_back(call)
        may_be_value = word[:1] == "-" and not (is_group or _TAKES_NO_VALUE.fullmatch(word))
    return False
