"""`defenseclaw demo`."""

import sys

import click

from defenseclaw_gateway.click_kit import say


@click.command()
@click.option("--headless", is_flag=True, help="Print what happened, with no console.")
def demo(headless: bool) -> None:
    """Run the real gateway and guard between a scripted editor and agent, in a temporary home."""
    from defenseclaw_tui.demo.home import DemoHome

    with DemoHome() as home:
        if headless or not sys.stdout.isatty():
            for line in home.play_once():
                say(line)
        else:
            from defenseclaw_tui.app import Console

            home.play_in_background()
            Console(home.data_dir, is_demo=True).run()
