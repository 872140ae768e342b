"""The words and values that every layer shares. Nothing here knows ACP or the channel."""
