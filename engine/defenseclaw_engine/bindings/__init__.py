"""A binding is one agent in one editor, behind the guard."""
