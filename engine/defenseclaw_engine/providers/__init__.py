"""The formats in which agents talk to their models."""
