"""The logic that the guard, the gateway, the CLI and the console share."""

__version__ = "0.2.0"
