"""A dark and a light theme. The palette offers these with Textual's own."""

from textual.theme import Theme

DARK = Theme(
    "defenseclaw-dark",
    primary="#5aa9e6",
    accent="#5aa9e6",
    success="#5fd08b",
    warning="#f2b84b",
    error="#ff6b72",
    foreground="#dde3ea",
    background="#11161d",
    surface="#171e27",
    panel="#232d3a",
)
LIGHT = Theme(
    "defenseclaw-light",
    primary="#1668b3",
    accent="#1668b3",
    success="#1a7f45",
    warning="#b36b00",
    error="#c8262f",
    foreground="#1d2630",
    background="#fbfcfd",
    surface="#f1f4f7",
    panel="#dbe2ea",
    dark=False,
)
