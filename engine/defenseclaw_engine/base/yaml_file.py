"""Loads YAML into a model, with errors that give the line and the nearest right name."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import decode

Model = TypeVar("Model", bound=BaseModel)
Location = Sequence[str | int]

_MAX_NODES = 500_000
# The C parser recurses, and would crash the process on a deep file.
_MAX_DEPTH = 40


def fault_at(location: Location, message: str) -> PydanticCustomError:
    """An error about something below the model that is being validated."""
    return PydanticCustomError("below", "{message}", {"message": message, "location": tuple(location)})


def listed(value: Any) -> Any:
    """One text stands for a list of it."""
    return [value] if isinstance(value, str) else value


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        for key in given.keys() - cls.model_fields.keys():
            spelled = str(key).strip().lower()
            # A section of ours in the wrong case would otherwise be ignored as somebody else's.
            if cls.model_config["extra"] == "forbid" or spelled in cls.model_fields:
                raise fault_at([key], cls.advice_on(spelled))
        # `key:` with nothing after it means the default.
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def advice_on(cls, unknown_key: str) -> str:
        return f"unknown key; did you mean `{difflib.get_close_matches(unknown_key[:80], cls.model_fields, 1, 0)[0]}`?"


def first_fault(invalid: ValidationError) -> tuple[Location, str]:
    first = invalid.errors()[0]
    location = (*first["loc"], *first.get("ctx", {}).get("location", ()))
    if first["type"] == "union_tag_not_found":
        return (*location, first["ctx"]["discriminator"].strip("'")), _PLAIN_MESSAGES["missing"]
    if first["type"] == "union_tag_invalid":
        return (
            *location,
            first["ctx"]["discriminator"].strip("'"),
        ), f"should be one of {first['ctx']['expected_tags']}"
    return location, _PLAIN_MESSAGES.get(first["type"], first["msg"].removeprefix("Value error, "))


class YamlFile:
    def __init__(self, data: bytes, path: Path, max_nodes: int = _MAX_NODES) -> None:
        self.path, self._max_nodes = path, max_nodes
        text = decode(data, path)
        loader = yaml.CSafeLoader(text)
        try:
            self._check_depth(text)
            self._root = loader.get_single_node()
            self._check_keys()
            self.value = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            line = mark.line + 1 if mark else 1
            nearby = "\n".join(text.split("\n")[max(line - 2, 0) : line])
            cause = next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, nearby)), error.problem)
            raise self._fault(line, f"not valid YAML: {cause}") from None
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise self._fault(1, f"not valid YAML: {str(error).splitlines()[0]}") from None

    def validate(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.value)
        except ValidationError as invalid:
            raise self.fault(*first_fault(invalid)) from None

    def at(self, location: Location) -> Any:
        """None where it has no value."""
        value: Any = self.value
        for step in location:
            is_there = (
                step in value if isinstance(value, dict) else isinstance(value, list) and step in range(len(value))
            )
            value = value[step] if is_there else None
        return value

    def place_of(self, location: Location) -> str:
        return f"{self.path}:{self._find(location)[0]}"

    def fault(self, location: Location, message: str) -> DefenseClawError:
        line, names = self._find(location)
        return self._fault(line, f"{'.'.join(names)}: {message}" if names else message)

    def _find(self, location: Location) -> tuple[int, list[str]]:
        node, line, names = self._root, 1, []
        for step in location:
            if isinstance(node, yaml.MappingNode):
                if found := next(((key, value) for key, value in node.value if key.value == str(step)), None):
                    line, node = found[0].start_mark.line + 1, found[1]
                    names.append(str(step))
                elif step == location[-1]:
                    names.append(str(step))
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line + 1
            elif node is None:
                names.append(str(step))
        return line, names

    def _fault(self, line: int, message: str) -> DefenseClawError:
        return DefenseClawError(f"{self.path}:{line}: {message}")

    def _check_depth(self, text: str) -> None:
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise self._fault(
                    event.start_mark.line + 1 if event.start_mark else 1,
                    f"is nested deeper than the limit of {_MAX_DEPTH}",
                )

    def _check_keys(self) -> None:
        """YAML keeps only the last of two equal keys, which would silently drop policy."""
        unvisited, visits = [self._root], 0
        while unvisited:
            node, visits = unvisited.pop(), visits + 1
            if visits > self._max_nodes:
                raise self._fault(1, f"expands to more than the limit of {self._max_nodes:,} values")
            if isinstance(node, yaml.SequenceNode):
                unvisited += node.value
            elif isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    if isinstance(key, yaml.ScalarNode):
                        if key.value in seen:
                            raise self._fault(key.start_mark.line + 1, f"`{key.value}` appears twice; merge the two")
                        seen.add(key.value)
                    unvisited += [value] if isinstance(key, yaml.ScalarNode) else [key, value]


# What comes with text that was pasted from a page or a chat, and is hard to see.
_CAUSES = {
    r"(?m)^ *\t": "it is indented with a tab; use spaces",
    r":\xa0|(?m:^ *\xa0)": "there is a no-break space in this line or the one before; type an ordinary one",
    r"(?m)^```": "remove the ``` lines",
}
_PLAIN_MESSAGES = {
    "tuple_type": "should be a list, such as [one, two]",
    "model_type": "should be a section of `key: value` lines",
    "dict_type": "should be a section of `key: value` lines",
    "missing": "is missing",
}
