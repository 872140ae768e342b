"""`defenseclaw budget`."""

import click

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_gateway.click_kit import json_option, print_json, print_table, say


@click.group()
def budget() -> None:
    """What agents have spent."""


@budget.command()
@json_option
def status(as_json: bool) -> None:
    """Show spend, holds and what is left of each budget."""
    from defenseclaw_engine.base.money import dollars
    from defenseclaw_engine.budget.status import NO_BUDGET
    from defenseclaw_engine.operator.spending import all_spending

    standings = all_spending(DataDir.default()).standings
    if as_json:
        print_json({"budgets": [standing.to_json() for standing in standings]})
        return
    if not standings:
        say(NO_BUDGET)
    for standing in standings:
        say(standing.title)
        rows = ([f"  {g.name}", *map(g.text, (g.spent, g.held, g.limit, g.left))] for g in standing.gauges)
        print_table(["", "SPENT", "HELD", "LIMIT", "LEFT"], rows)
        say(f"  {dollars(standing.estimated_cost)} of the cost is estimated.\n" if standing.estimated_cost else "")
