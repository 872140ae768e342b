"""A project's state before and after each turn: saving it, comparing it and putting it back."""
