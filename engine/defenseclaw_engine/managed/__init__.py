"""Managed deployments: an administrator holds policy and credentials, and users hold neither."""
