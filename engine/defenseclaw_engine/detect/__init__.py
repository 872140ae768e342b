"""What to look for in text, commands and paths."""
