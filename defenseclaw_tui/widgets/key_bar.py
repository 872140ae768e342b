"""The keys that apply, along the bottom."""

from textual.widgets import Footer


class KeyBar(Footer):
    """Textual builds a footer again at every change of focus or page, which is slow, though its keys are the same."""

    _shown: object = None

    def __init__(self) -> None:
        super().__init__(compact=True, show_command_palette=False)

    async def recompose(self) -> None:
        shown = [(each.binding, each.enabled) for each in self.screen.active_bindings.values() if each.binding.show]
        if shown != self._shown:
            self._shown = shown
            await super().recompose()
