"""Walks the bash syntax tree, working out each word as far as that can be done without running anything."""

import re

from tree_sitter import Node

from defenseclaw_engine.detect.shell import values, words
from defenseclaw_engine.detect.shell.env_files import loading_variables
from defenseclaw_engine.detect.shell.script import Call
from defenseclaw_engine.detect.shell.state import STEP_COST, Shell

_MAX_BRACE_WORDS = 4096
_PLAIN_STATEMENTS = ("program", "list", "pipeline", "command", "redirected_statement", "comment")
_PLAIN_WORDS = ("word", "number", "raw_string", "string", "ansi_c_string", "concatenation", "command_name")
_PLAIN_REDIRECT = re.compile(r"[12&]?>\s*/dev/null|[12]?>&[12]")
EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_PARAMETER = re.compile(r"\$\{?([A-Za-z_]\w*|[\d@*])(?:\[[@*]\])?(?:(:?[-=?+])(.*)|[#%/^,:].*)?\}?", re.DOTALL)
_SUBSTITUTION = re.compile(rb"\\.|`([^`]*+)`|\$\(((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+)", re.DOTALL)
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)")
# Stands between the words of one unquoted expansion.
_SPLIT = "\0"


class Walker:
    def __init__(self, shell: Shell, source: bytes) -> None:
        self._shell, self._source = shell, source

    def run(self, root: Node, stdin: str) -> str:
        """Returns what the text prints."""
        return self._statement(root, stdin)

    def _visit(self, *, is_plain: bool) -> None:
        self._shell.spend(STEP_COST)
        self._shell.script.is_plain &= is_plain

    def _text(self, node: Node) -> str:
        self._shell.spend(node.end_byte - node.start_byte)
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _statement(self, node: Node, stdin: str) -> str:
        self._visit(is_plain=node.type in _PLAIN_STATEMENTS)
        match node.type:
            case "list":
                return "".join([self._statement(part, stdin) for part in _flattened(node)])
            case "command":
                return self._command(node, stdin, [])
            case "pipeline":
                for part in node.named_children:
                    stdin = self._statement(part, stdin)
                return stdin
            case "redirected_statement":
                body = node.child_by_field_name("body")
                redirects = [child for child in node.named_children if child.type in REDIRECTS]
                return self._redirected(body, stdin, redirects, node)
            case "variable_assignment":
                self._assign(node)
            case "declaration_command":
                self._declare(node)
            case "for_statement":
                return self._loop(node, stdin)
            case "while_statement" if re.match(r"while\s+(?:\w+=\S*\s+)*read\s", self._text(node)):
                return "".join([self._all(node, line) for line in dict.fromkeys(stdin.strip().split("\n"))])
            case "subshell" | "command_substitution" | "process_substitution":
                with self._shell.subshell():
                    return self._all(node, stdin)
            case "function_definition":
                self._function(node)
            case "file_redirect":
                return self._redirected(None, stdin, [node], node)
            case "comment" | "word" | "raw_string":
                pass
            case _:
                return self._all(node, stdin)
        return ""

    def _all(self, node: Node, stdin: str) -> str:
        return "".join([self._statement(child, stdin) for child in node.named_children])

    def _command(self, node: Node, stdin: str, redirects: list[Node], whole: Node | None = None) -> str:
        argv: list[str] = []
        own, extra = [], []
        for child in node.named_children:
            if child.type in REDIRECTS:
                own.append(child)
            elif child.type in ("variable_assignment", "subshell"):
                self._statement(child, stdin)
            else:
                argv += self._words(child)
        source = self._text(node) if whole is None else self._text(whole).partition("\n")[0]
        call = Call("", [], source)
        for redirect in (redirects := own + redirects):
            stdin = self._redirect_input(redirect, stdin, call)
            # The grammar takes the words after a redirection for further targets. They are arguments.
            extra += redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
        argv += [word for child in extra for word in self._words(child)]
        return self._redirect_output(redirects, self._shell.invoke(argv, stdin, source), call)

    def _redirected(self, body: Node | None, stdin: str, redirects: list[Node], whole: Node) -> str:
        if body and body.type in ("list", "pipeline"):
            # The grammar hangs a redirection on the whole list, though it belongs to the last command.
            *earlier, last = body.named_children
            for part in earlier:
                printed = self._statement(part, stdin)
                stdin = printed if body.type == "pipeline" else stdin
            return self._redirected(last, stdin, redirects, whole)
        if body and body.type == "command":
            return self._command(body, stdin, redirects, whole)
        call = Call("", [], self._text(whole))
        for redirect in redirects:
            stdin = self._redirect_input(redirect, stdin, call)
        return self._redirect_output(redirects, self._statement(body, stdin) if body else stdin, call)

    def _target(self, redirect: Node) -> tuple[str, str]:
        operator = next((child.type for child in redirect.children if not child.is_named), "")
        target = redirect.child_by_field_name("destination")
        return operator, "".join(self._words(target)[:1]) if target else ""

    def _redirect_input(self, redirect: Node, stdin: str, call: Call) -> str:
        self._visit(is_plain=bool(_PLAIN_REDIRECT.fullmatch(self._text(redirect))))
        if redirect.type == "herestring_redirect":
            return self.value(redirect.named_children[-1]).replace(_SPLIT, " ") if redirect.named_children else stdin
        if redirect.type == "heredoc_redirect":
            body = next((child for child in redirect.named_children if child.type == "heredoc_body"), None)
            return self._document(redirect, body) if body else ""
        operator, target = self._target(redirect)
        if socket := _SOCKET.match(target):
            self._shell.invoke(["nc", socket[1]], "", call.source)
            return stdin + values.SOCKET
        return self._shell.read(target, call) if operator == "<" and target else stdin

    def _document(self, redirect: Node, body: Node) -> str:
        """The grammar misses backticks in a here-document, and a `$(` that only spaces come before."""
        start = next(child for child in redirect.named_children if child.type == "heredoc_start")
        if re.search(r"['\"\\]", self._text(start)):
            return self._text(body)
        seen = {child.start_byte for child in body.named_children if child.type == "command_substitution"}
        for found in _SUBSTITUTION.finditer(self._source, body.start_byte, body.end_byte):
            if (code := found[1] or found[2]) and found.start() not in seen:
                with self._shell.subshell():
                    self._shell.run(code.decode(errors="replace"))
        return self._interpolated(body, 0)

    def _redirect_output(self, redirects: list[Node], printed: str, call: Call) -> str:
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                # The grammar nests the redirections and commands that follow `<<EOF` on its line inside this node.
                inner = [child for child in redirect.named_children if child.type in REDIRECTS]
                printed = self._redirect_output(inner, printed, call)
                for child in redirect.named_children:
                    if child.type == "pipeline" or child == redirect.child_by_field_name("right"):
                        printed = self._statement(child, printed if child.type == "pipeline" else "")
            elif redirect.type == "file_redirect":
                operator, target = self._target(redirect)
                if socket := _SOCKET.match(target):
                    self._shell.invoke(["nc", socket[1]], printed, call.source)
                elif ">" in operator and target and not (operator == ">&" and target.strip("-").isdigit()):
                    self._shell.write(target, call, printed or values.UNKNOWN)
        return printed

    def _assign(self, node: Node) -> None:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if name:
            text = self.value(value).replace(_SPLIT, " ") if value else ""
            appends = any(child.type == "+=" for child in node.children)
            variables, key = self._shell.variables, self._text(name)
            variables[key] = variables.get(key, "") + text if appends else text
            self._shell.spend(len(variables[key]))

    def _declare(self, node: Node) -> None:
        with loading_variables(self._shell, self._text(node)):
            self._all(node, "")

    def _loop(self, node: Node, stdin: str) -> str:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        items = [word for child in node.children_by_field_name("value") for word in self._words(child)]
        printed = []
        for item in dict.fromkeys(items or [values.UNKNOWN]):
            if variable and body:
                self._shell.variables[self._text(variable)] = item
                printed.append(self._statement(body, stdin))
        return "".join(printed)

    def _function(self, node: Node) -> None:
        """The body is judged as if it were called."""
        name, calls = node.child_by_field_name("name"), self._shell.script.calls
        known = len(calls)
        with self._shell.subshell():
            self._all(node, "")
        if name and sum(call.program == self._text(name).lower() for call in calls[known:]) > 1:
            body = self._text(node)
            if re.search(rf"{re.escape(self._text(name))}\s*(?:\|(?!\|)|&(?!&))\s*{re.escape(self._text(name))}", body):
                calls.append(Call("", [], body, facts={"fork-bomb"}))

    def _words(self, node: Node) -> list[str]:
        value = self.value(node)
        found = [word for word in value.split(_SPLIT) if word] if _SPLIT in value else [value]
        if "{" in value and "," in value and self._has_bare_brace(node):
            return [expanded for word in found for expanded in words.expand_braces(word, self._may_grow)]
        return found

    def _has_bare_brace(self, node: Node) -> bool:
        if node.type in ("concatenation", "command_name"):
            return any(map(self._has_bare_brace, node.named_children))
        # Any unquoted node counts, since the braces in an array's items are expanded only when the array is used.
        return node.type not in ("string", "raw_string") and "{" in self._text(node)

    def _may_grow(self, count: int, characters: int) -> bool:
        self._shell.spend(STEP_COST + characters)
        self._shell.script.is_too_complex |= count > _MAX_BRACE_WORDS
        return count <= _MAX_BRACE_WORDS

    def value(self, node: Node, *, quoted: bool = False) -> str:
        kind = node.type
        self._visit(is_plain=kind in _PLAIN_WORDS)
        if kind in ("word", "number"):
            return words.unescaped(self._text(node))
        if kind == "raw_string":
            return self._text(node)[1:-1]
        if kind == "string":
            return self._interpolated(node, 1)
        if kind == "ansi_c_string":
            return words.c_escapes(self._text(node)[2:-1])
        if kind in EXPANSIONS:
            value = self._statement(node, "").rstrip("\n") if kind == "command_substitution" else self._parameter(node)
            return value if quoted else re.sub(r"\s+", _SPLIT, value)
        if kind == "process_substitution":
            return self._substituted_file(node)
        if kind in ("concatenation", "command_name", "translated_string", "array"):
            separator = _SPLIT if kind == "array" else ""
            return separator.join([self.value(child) for child in node.named_children])
        self._all(node, "")
        return self._text(node)

    def _substituted_file(self, node: Node) -> str:
        name = f"/dev/fd/{len(self._shell.files) + 63}"
        self._shell.files[name] = self._statement(node, "") or values.UNKNOWN
        return name

    def _interpolated(self, node: Node, quote: int) -> str:
        pieces, at = [], node.start_byte + quote
        for child in node.named_children:
            if child.type in EXPANSIONS or child.type == "arithmetic_expansion":
                # The grammar can count the space before an expansion as part of it.
                text = self._text(child)
                before = self._source[at : child.start_byte].decode(errors="replace") + text[: -len(text.lstrip())]
                pieces += [words.unescaped_in_quotes(before), self.value(child, quoted=True)]
                at = child.end_byte
        pieces.append(words.unescaped_in_quotes(self._source[at : node.end_byte - quote].decode(errors="replace")))
        return "".join(pieces)

    def _parameter(self, node: Node) -> str:
        self._all(node, "")
        match = _PARAMETER.fullmatch(self._text(node).strip())
        if match is None:
            return values.UNKNOWN
        name, operator, fallback = match.groups()
        value = self._shell.cwd if name == "PWD" else self._shell.variables.get(name)
        if value is None and operator and operator[-1] in "-=":
            return fallback.removesuffix("}").strip("'\"").replace("$HOME", self._shell.workspace.home)
        if value is None:
            return values.UNKNOWN if operator else values.UNSET
        self._shell.spend(len(value))
        if self._shell.loaded and values.files_in(value):
            self._shell.show_loaded()
        # Trimming or replacing part of a value gives some other value.
        is_whole = operator or re.fullmatch(r"\$\{?[\w@*]+(?:\[[@*]\]|%/)?\}?", match[0]) or name == "IFS"
        return value if is_whole else values.derived_from(value)


def _flattened(node: Node) -> list[Node]:
    """The grammar nests `a && b && c` to the left, which is too deep to follow by recursion in a long line."""
    parts: list[Node] = []
    while node.type == "list" and node.named_children:
        node, *rest = node.named_children
        parts += reversed(rest)
    return [node, *reversed(parts)] if node.type != "list" else parts[::-1]
