"""The name of a binding: one agent in one editor."""

from typing import NamedTuple


class BindingId(NamedTuple):
    client: str
    agent: str

    @classmethod
    def parse(cls, name: str) -> "BindingId":
        client, _, agent = name.partition("/")
        return cls(client, agent)

    def __str__(self) -> str:
        return f"{self.client}/{self.agent}"

    def command(self, verb: str) -> str:
        return f"defenseclaw acp {verb} --client {self.client} --agent {self.agent}"
