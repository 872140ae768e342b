"""JSON with comments and trailing commas, edited so that only the bytes of one member change.

Comments and trailing commas are blanked out, which leaves plain JSON with every position intact. The standard
decoder then reads the values and finds their ends.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Pointer = Sequence[str]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/|\A\ufeff)|(?:/\*|\")(?s:.*)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,]\s*+,|(,)(?=\s*[}}\]])|\"(?s:.*)")
_SPACE = re.compile(r"[ \t\r\n]*")
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/[ \t]*)?(?=[\r\n])")
_LINE_START = re.compile(r"(?:\r\n|\n|\r)[ \t]*\Z")
_DECODER = json.JSONDecoder(strict=False)


class JsoncError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"{line}: {problem}")


class Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self._with_commas = _blanked(_COMMENT, text)
        self._plain = _blanked(_TRAILING_COMMA, self._with_commas)
        self._root = self._skip(0)
        self.is_blank = self._root == len(text)
        self.repeats_a_key = False
        try:
            self.value: Any = (
                {} if self.is_blank else json.loads(self._plain, strict=False, object_pairs_hook=self._object)
            )
        except json.JSONDecodeError as error:
            raise JsoncError(self._line(error.pos), f"not valid JSON ({error.msg.removesuffix(' at')})") from None
        except (RecursionError, ValueError):
            raise JsoncError(1, "not valid JSON (nested too deeply, or a number is too long)") from None
        if not isinstance(self.value, dict):
            raise JsoncError(self._line(self._root), "should hold a JSON object")

    def _object(self, members: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(members)
        self.repeats_a_key |= len(found) < len(members)
        return found

    def get(self, pointer: Pointer) -> Any:
        value = self.value
        for key in pointer:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def source(self, pointer: Pointer) -> str | None:
        """The text of a value, comments and all. The empty pointer gives the whole document."""
        if not pointer:
            return self.text
        member = self._find(pointer)
        return self.text[member.value_start : member.end] if member else None

    def set(self, pointer: Pointer, value: Any) -> "Document":
        member = self._find(pointer)
        if member and self.get(pointer) == value:
            return self
        if member:
            return self._spliced(member.value_start, member.end, self._render(value, self._indent_at(member.start)))
        *parent, key = pointer
        if self.is_blank:
            ended = not self.text.strip("\ufeff") or self.text.endswith(("\n", "\r"))
            return Document(f"{self.text}{'' if ended else self._newline}{{}}{self._newline}").set(pointer, value)
        if parent and self.get(parent) is None:
            return self.set(parent, {key: value})
        return self._insert(parent, key, value)

    def set_source(self, pointer: Pointer, source: str | None) -> "Document":
        """Put back what `source` returned."""
        if source is None:
            return self.delete(pointer)
        present = self if self._find(pointer) else self.set(pointer, 0)
        member = present._find(pointer)
        assert member
        return present._spliced(member.value_start, member.end, source)

    def delete(self, pointer: Pointer) -> "Document":
        """The exact inverse of adding a member with `set`."""
        if (member := self._find(pointer)) is None:
            return self
        text, start = self.text, member.start
        line_start = _LINE_START.search(text, max(start - 256, 0), start)
        before = self._with_commas[:start].rstrip()
        after = _SPACE.match(self._with_commas, member.end).end()  # type: ignore[union-attr]
        has_comma = self._with_commas[after] == ","
        tail = text[member.end : after] + text[after + 1 :] if has_comma else text[member.end :]
        # Keep the line break if a `//` comment before it would otherwise swallow what follows.
        if line_start and (tail[:1] in "\r\n" or "//" not in text[len(before) : start]):
            start = line_start.start()
        head = text[:start]
        if not has_comma and before.endswith(","):
            head = head[: len(before) - 1] + head[len(before) :]
        return Document(head + tail)

    def _insert(self, parent: Pointer, key: str, value: Any) -> "Document":
        """New members go first, so that no comma has to be added to anyone else's."""
        holder = self._find(parent) if parent else Member("", self._root, self._root, 0)
        assert holder
        if self._plain[holder.value_start] != "{":
            raise JsoncError(self._line(holder.start), f"`{parent[-1]}` should be an object")
        at, members = holder.value_start + 1, self._members(holder.value_start)
        name, line_end = json.dumps(key, ensure_ascii=False), _REST_OF_LINE.match(self.text, at)
        if members and not line_end:
            return self._spliced(at, at, f"{name}: {self._render(value, None)},")
        outer = self._indent_at(holder.start) or ""
        indent = (self._indent_at(members[0].start) if members else None) or outer + self._unit
        added = f"{self._newline}{indent}{name}: {self._render(value, indent)}{',' if members else ''}"
        if line_end:
            return self._spliced(line_end.end(), line_end.end(), added)
        return self._spliced(at, at, added + self._newline + outer)

    def _find(self, pointer: Pointer) -> Member | None:
        member, at = None, self._root
        for key in pointer:
            found = [m for m in self._members(at) if m.key == key] if self._plain[at : at + 1] == "{" else []
            if len(found) > 1:
                raise JsoncError(self._line(found[1].start), f"`{key}` appears twice; merge the two")
            if not found:
                return None
            member = found[0]
            at = member.value_start
        return member

    def _members(self, brace: int) -> list[Member]:
        members, at = [], self._skip(brace + 1)
        while self._plain[at] == '"':
            key, after_key = _DECODER.raw_decode(self._plain, at)
            value_start = self._skip(self._skip(after_key) + 1)
            _, end = _DECODER.raw_decode(self._plain, value_start)
            members.append(Member(key, at, value_start, end))
            at = self._skip(end)
            if self._plain[at] == ",":
                at = self._skip(at + 1)
        return members

    def _render(self, value: Any, indent: str | None) -> str:
        """With no indent, on one line."""
        if indent is None or not value or not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        inner = indent + self._unit
        if isinstance(value, dict):
            rows = [f"{self._render(key, None)}: {self._render(item, inner)}" for key, item in value.items()]
        else:
            rows = _option_rows(value)
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        body = ",".join(f"{self._newline}{inner}{row}" for row in rows)
        return f"{opening}{body}{self._newline}{indent}{closing}"

    def _spliced(self, start: int, end: int, text: str) -> "Document":
        return Document(self.text[:start] + text + self.text[end:])

    def _skip(self, at: int) -> int:
        return _SPACE.match(self._plain, at).end()  # type: ignore[union-attr]

    def _line(self, at: int) -> int:
        return self.text.count("\n", 0, at) + 1

    def _indent_at(self, at: int) -> str | None:
        """The indent of something that starts its line."""
        match = _LINE_START.search(self.text, max(at - 256, 0), at)
        return match[0].lstrip("\r\n") if match else None

    @property
    def _newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    @property
    def _unit(self) -> str:
        return match[1] if (match := re.search(r'\n([ \t]+)"', self.text)) else "  "


def _option_rows(words: list[Any]) -> list[str]:
    """An argument list reads best with each option beside its value."""
    rows: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        text = json.dumps(word, ensure_ascii=False)
        if str(previous).startswith("-") and not str(word).startswith("-"):
            rows[-1] += f", {text}"
        else:
            rows.append(text)
    return rows
