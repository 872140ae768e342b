"""Money is counted in usertokens: whole ten-thousandths of a dollar."""

USERTOKENS_PER_DOLLAR = 10_000


def dollars(usertokens: int) -> str:
    return f"${usertokens / USERTOKENS_PER_DOLLAR:,.{4 if usertokens < 1000 and usertokens % 100 else 2}f}"
