"""A scripted editor and agent on either side of the real guard. No command that they name is ever run."""
