"""The logic that the guard, the gateway, the CLI and the console share."""

__version__ = "0.1.0"
