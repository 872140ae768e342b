"""A scripted editor and agent on either side of the real guard. Nothing they name is ever run."""
