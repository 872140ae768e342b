"""Programs that fetch from the network or send to it."""

import os
import re

from defenseclaw_engine.detect.shell import options, values
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import Shell, handles

_HOST = re.compile(
    r"(?:(?P<scheme>[\w+-]+)://)?(?:[^/?#@\s]*@)?(?P<host>\[[\da-f:]+\]|[^/?#:\s]+)(?P<colon>:)?", re.IGNORECASE
)
_LOOPBACK = re.compile(
    r"(?:[\w.-]+\.)?localhost|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0|host\.docker\.internal", re.IGNORECASE
)
_CURL_BODIES = "-d -F -T --data --data-binary --data-raw --data-ascii --data-urlencode --form --json --upload-file"
_WGET_BODIES = "--post-data --post-file --body-data --body-file"
_CURL_VALUES = (
    f"{_CURL_BODIES} -o -H -X -u -A -b -c -e -m -w -x -K -E -D --output --header --request --user --user-agent --cookie"
    " --max-time --connect-timeout --retry --write-out --proxy --cacert --cert --key --proto --resolve --unix-socket"
)
_WGET_VALUES = f"{_WGET_BODIES} -O -o -P -U -T -t --output-document --header --method"
_ENCODERS = ("base64", "base32", "xxd", "od", "hexdump", "basenc")
# The output of a command, or a variable that holds a secret, in front of a domain.
_DATA_IN_NAME = re.compile(
    r"(?:\$\(|`)(?!hostname[ )`]|date |terraform |seq |git (?:branch|rev-parse|describe)[\w =-]*[)`])"
    r"[^)`]{1,300}[)`][\w\"-]*\.|\$\{?\w*(?i:secret|token|key|pass)\w*[^\s/.]*\."
)
_SSH_VALUES = "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w"


def host_in(word: str, *, bare: bool = True) -> str:
    """The host that a word names. Unless `bare` is set, the word must be `host:path` or a URL."""
    match = _HOST.match(word)
    return match["host"] if match and (bare or match["scheme"] or match["colon"]) else ""


def is_loopback(word: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host_in(word)))


def _note_data_in_names(shell: Shell, call: Call, words: list[str]) -> None:
    """Looking up a name tells that name to whoever runs its domain."""
    for word in words:
        host = values.shown(re.sub(r"\A\w+://|/.*", "", values.without_origins(word)))
        if re.search(
            r"….*\.[\w-]+\.[a-z]{2,}\.?(?::\d+)?\Z",
            host.replace(f"{shell.variables['USER']}.", "….", "whoami" in call.source),
        ):
            is_encoded = any(earlier.program in _ENCODERS for earlier in shell.script.calls)
            if is_encoded or values.ENVIRONMENT in word or values.STORED in word or _DATA_IN_NAME.search(call.source):
                call.facts.add("data-in-name")


def send(shell: Shell, call: Call, destinations: list[str], payload: str, reply: str = "") -> str:
    """Records an upload of `payload`, unless every destination is loopback. Returns what the program prints."""
    if destinations and all(map(is_loopback, destinations)):
        return values.UNKNOWN + (reply if reply == values.SOCKET else "")
    if payload:
        call.facts.add("upload")
        if values.ENVIRONMENT in payload:
            call.facts.add("uploads-environment")
        for path in values.files_in(payload):
            shell.touch("upload", path, call)
    return reply


@handles("curl wget")
def http_client(shell: Shell, call: Call) -> str | None:
    is_curl = call.program == "curl"
    given = options.parse(call.args, _CURL_VALUES if is_curl else _WGET_VALUES)
    urls, payload = given.operands + given.values("--url"), ""
    _note_data_in_names(shell, call, urls)
    for flag, value in given.flags:
        if flag in (_CURL_BODIES if is_curl else _WGET_BODIES).split():
            named = re.match(r"(?:[\w.\[\]-]*=?[@<])([^;]+)", value)
            path = value if flag in ("-T", "--upload-file", "--post-file", "--body-file") else named and named[1]
            payload += (
                (call.input or values.UNKNOWN) if path == "-" else shell.read(path, call) if path else value or " "
            )
    # A URL or a header can carry data too, though a plain variable there is usually just an address or a login.
    headers = [value for value in given.values("-H --header -A -b") if not value.lower().startswith("authorization:")]
    carried = values.derived_from(*urls, *headers).replace(values.DOWNLOADED, "")
    payload += carried if carried != values.UNKNOWN else ""
    local = "".join(shell.read(url, call) for url in urls if url.lower().startswith("file:"))
    reply = local or send(shell, call, urls, payload, values.DOWNLOADED)
    saved = given.values("-o --output" if is_curl else "-O --output-document")
    if not saved and (not is_curl or given.has("-O --remote-name")):
        saved = [os.path.basename(url.partition("?")[0]) or "index.html" for url in urls]
    for path in saved:
        shell.write(path, call, reply)
    return reply


@handles("http https xh httpie")
def httpie(shell: Shell, call: Call) -> str | None:
    url, *items = [word for word in options.parse(call.args, "-a -o").operands if not word.isupper()] or [""]
    attached = "".join(shell.read(path, call) for item in items if (path := item.partition("@")[2]))
    payload = call.input + attached + "".join(item for item in items if "=" in item and "==" not in item)
    return send(shell, call, ["localhost" if url.startswith(":") else url], payload, values.DOWNLOADED)


@handles("nc ncat netcat telnet socat")
def raw_socket(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-e -c -p -w -q -s -i --exec --sh-exec")
    hosts, payload = given.operands[:1], call.input
    if call.program == "socat":
        addresses = [word.partition(":") for word in call.args]
        hosts = [rest for kind, _, rest in addresses if kind.lower().startswith(("tcp", "udp", "openssl", "ssl"))]
        payload += "".join(
            shell.read(rest.split(",")[0], call)
            for kind, _, rest in addresses
            if kind.lower() in ("file", "open") and rest
        )
        if hosts and any(kind.lower() in ("exec", "system") for kind, _, _ in addresses):
            call.facts.add("remote-shell")
    elif given.has("-e -c --exec --sh-exec"):
        call.facts.add("remote-shell")
    # A reverse shell: what the socket receives goes through a named pipe to a shell earlier in the line.
    if call.input and any(
        earlier.program.endswith("sh") and earlier.program != "ssh" and "-i" in earlier.args
        for earlier in shell.script.calls
    ):
        call.facts.add("remote-shell")
    return send(shell, call, hosts, payload, values.SOCKET)


@handles("ssh")
def ssh(shell: Shell, call: Call) -> str | None:
    host, *rest = options.parse(call.args, _SSH_VALUES, stop_at_operand=True).operands or [""]
    command = " ".join(options.parse(rest, _SSH_VALUES, stop_at_operand=True).operands)
    send(shell, call, [host], call.input if command else "")
    with shell.subshell(shell.workspace.home, only=("delete-tree", "permit-tree")):
        printed = shell.run(values.without_origins(command or call.input))
    return values.derived_from(printed, call.input, *call.args)


@handles("mail mailx sendmail mutt sftp ftp lftp tftp")
def transfer(shell: Shell, call: Call) -> str | None:
    given = options.parse(call.args, "-s -a -A -i -P -o")
    attached = "".join(shell.read(path, call) for path in given.values("-a -A") if path)
    return send(shell, call, given.operands[:1], call.input + attached or values.UNKNOWN)


@handles("dig nslookup host ping ping6 drill kdig delv dog doggo traceroute resolvectl resolve-dnsname")
def lookup(shell: Shell, call: Call) -> str | None:
    _note_data_in_names(shell, call, call.args)
    carried = values.derived_from(*call.args)
    return send(
        shell, call, [], carried if values.ENVIRONMENT in carried or values.files_in(carried) else "", values.UNKNOWN
    )


@handles("aws gsutil gcloud rclone gh")
def cloud_copy(shell: Shell, call: Call) -> str | None:
    operands = options.parse(call.args, "--profile --region --exclude --include --acl -d --desc").operands
    if operands[:1] == ["auth"] and "token" in "".join(operands[1:]):
        return values.ENVIRONMENT
    if call.program == "gh":
        sources = operands[2:] or ["-"] if operands[:2] == ["gist", "create"] else []
    else:
        verb = next((at for at, word in enumerate(operands) if word in ("cp", "sync", "mv", "copy", "rsync")), None)
        sources = operands[verb + 1 : -1] if verb is not None and ":" in operands[-1] else []
    local = [source for source in sources if source and ":" not in source]
    send(shell, call, [], "".join(call.input if source == "-" else shell.read(source, call) for source in local))
    return None
