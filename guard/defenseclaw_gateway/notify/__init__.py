"""Sends notifications, from a process of its own."""
