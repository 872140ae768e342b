"""Secrets and injections."""
