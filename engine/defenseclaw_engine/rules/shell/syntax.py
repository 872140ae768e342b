"""Walks the bash syntax tree, working out each word as far as that can be done without running anything."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from defenseclaw_engine.acp.frames import to_utf8
from defenseclaw_engine.rules.shell import values, words
from defenseclaw_engine.rules.shell.script import Call
from defenseclaw_engine.rules.shell.state import Shell

_BASH = Language(tree_sitter_bash.language())
# The parser is quadratic on some inputs. Longer text is judged by the loose reader, which is not.
MAX_PARSED_BYTES = 1 << 15
_MAX_PARSED_PIPES = 500
_MAX_VALUE = 1 << 17
_MAX_LOOP_ITEMS = 8
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_PARAMETER = re.compile(r"\$\{?([A-Za-z_]\w*|[\d@*])(?:\[[@*]\])?(?:(:?[-=?+])(.*)|[#%/^,:].*)?\}?", re.DOTALL)
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)")
# Stands between the words of one unquoted expansion.
_SPLIT = "\0"


class Walker:
    def __init__(self, shell: Shell, text: str) -> None:
        self._shell, self._source = shell, to_utf8(text)
        self._looping = False

    def run(self, stdin: str) -> tuple[str, bool]:
        """What the text prints, and whether all of it was understood."""
        if len(self._source) > MAX_PARSED_BYTES or self._source.count(b"|") > _MAX_PARSED_PIPES:
            return values.UNKNOWN, False
        root = Parser(_BASH).parse(self._source).root_node
        try:
            return self._statement(root, stdin), not root.has_error
        except RecursionError:
            return values.UNKNOWN, False

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _statement(self, node: Node, stdin: str) -> str:
        match node.type:
            case "command":
                return self._command(node, stdin, [])
            case "pipeline":
                for part in node.named_children:
                    stdin = self._statement(part, stdin)
                return stdin
            case "redirected_statement":
                body = node.child_by_field_name("body")
                redirects = [child for child in node.named_children if child.type in _REDIRECTS]
                return self._redirected(body, stdin, redirects, node)
            case "variable_assignment":
                self._assign(node)
            case "declaration_command":
                self._declare(node)
            case "for_statement":
                return self._loop(node, stdin)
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
        return "".join([self._statement(child, stdin) for child in node.named_children])[:_MAX_VALUE]

    def _command(self, node: Node, stdin: str, redirects: list[Node], whole: Node | None = None) -> str:
        argv: list[str] = []
        own, extra = [], []
        for child in node.named_children:
            if child.type in _REDIRECTS:
                own.append(child)
            elif child.type == "variable_assignment":
                self._assign(child)
            elif child.type == "subshell":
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
        if redirect.type == "herestring_redirect":
            return self._value(redirect.named_children[-1]).replace(_SPLIT, " ") if redirect.named_children else stdin
        if redirect.type == "heredoc_redirect":
            body = next((child for child in redirect.named_children if child.type == "heredoc_body"), None)
            return self._interpolated(body, 0) if body else ""
        operator, target = self._target(redirect)
        if socket := _SOCKET.match(target):
            self._shell.invoke(["nc", socket[1]], "", call.source)
            return stdin + values.SOCKET
        return self._shell.read(target, call) if operator == "<" and target else stdin

    def _redirect_output(self, redirects: list[Node], printed: str, call: Call) -> str:
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                # So does what follows `<<EOF` on its line.
                inner = [child for child in redirect.named_children if child.type in _REDIRECTS]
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
            text = self._value(value).replace(_SPLIT, " ")[:_MAX_VALUE] if value else ""
            appends = any(child.type == "+=" for child in node.children)
            variables, key = self._shell.variables, self._text(name)
            variables[key] = (variables.get(key, "") + text)[:_MAX_VALUE] if appends else text

    def _declare(self, node: Node) -> None:
        touches = self._shell.script.touches
        known = len(touches)
        self._all(node, "")
        # `export $(cat .env | xargs)` loads the file as `source` does, and shows it to nobody.
        touches[known:] = [touch for touch in touches[known:] if not (touch.access == "read" and "/.env" in touch.path)]

    def _loop(self, node: Node, stdin: str) -> str:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        items = [word for child in node.children_by_field_name("value") for word in self._words(child)]
        # Loops in loops would multiply, so an inner one runs once, over all of its items.
        together = self._looping or len(items) > _MAX_LOOP_ITEMS
        outer, self._looping, printed = self._looping, True, ""
        for item in ([" ".join(items)] if together else items) or [values.UNKNOWN]:
            if variable and body:
                self._shell.variables[self._text(variable)] = item
                printed = self._statement(body, stdin)
        self._looping = outer
        return printed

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
        value = self._value(node)
        found = [word for word in value.split(_SPLIT) if word] if _SPLIT in value else [value]
        if "{" in value and "," in value and node.type not in ("string", "raw_string"):
            return [expanded for word in found for expanded in words.expand_braces(word)]
        return found

    def _value(self, node: Node, *, quoted: bool = False) -> str:
        kind = node.type
        if kind in ("word", "number"):
            return words.unescaped(self._text(node))
        if kind == "raw_string":
            return self._text(node)[1:-1]
        if kind == "string":
            return self._interpolated(node, 1)
        if kind == "ansi_c_string":
            return words.c_escapes(self._text(node)[2:-1])
        if kind in _EXPANSIONS:
            value = self._statement(node, "").rstrip("\n") if kind == "command_substitution" else self._parameter(node)
            return value if quoted else re.sub(r"\s+", _SPLIT, value)
        if kind == "process_substitution":
            return self._substituted_file(node)
        if kind in ("concatenation", "command_name", "translated_string", "array"):
            separator = _SPLIT if kind == "array" else ""
            return separator.join([self._value(child) for child in node.named_children])[:_MAX_VALUE]
        self._all(node, "")
        return self._text(node)

    def _substituted_file(self, node: Node) -> str:
        name = f"/dev/fd/{len(self._shell.files) + 63}"
        self._shell.files[name] = self._statement(node, "") or values.UNKNOWN
        return name

    def _interpolated(self, node: Node, quote: int) -> str:
        pieces, at = [], node.start_byte + quote
        for child in node.named_children:
            if child.type in _EXPANSIONS or child.type == "arithmetic_expansion":
                # The grammar can count the space before an expansion as part of it.
                text = self._text(child)
                before = self._source[at : child.start_byte].decode(errors="replace") + text[: -len(text.lstrip())]
                pieces += [words.unescaped_in_quotes(before), self._value(child, quoted=True)]
                at = child.end_byte
        pieces.append(words.unescaped_in_quotes(self._source[at : node.end_byte - quote].decode(errors="replace")))
        return "".join(pieces)[:_MAX_VALUE]

    def _parameter(self, node: Node) -> str:
        self._all(node, "")
        match = _PARAMETER.fullmatch(self._text(node).strip())
        if match is None:
            return values.UNKNOWN
        name, operator, fallback = match.groups()
        value = self._shell.cwd if name == "PWD" else self._shell.variables.get(name)
        if value is None and operator and operator[-1] in "-=":
            return fallback.removesuffix("}").strip("'\"").replace("$HOME", self._shell.place.home)
        if value is None:
            return values.UNKNOWN if operator else values.UNSET
        # Trimming or replacing part of a value gives some other value.
        is_whole = operator or re.fullmatch(r"\$\{?[\w@*]+(?:\[[@*]\]|%/)?\}?", match[0]) or name == "IFS"
        return value if is_whole else values.derived_from(value)
