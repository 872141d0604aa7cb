"""Amounts of money, which always say what they are in."""

# Stands for the currency of a price that the site has set without naming one.
UNNAMED = "currency units"


def _named(digits: str, currency: str) -> str:
    if not currency:
        return f"{digits} {UNNAMED}"
    return f"{currency} {digits}" if currency[-1].isalpha() else currency + digits


def money(value: float, currency: str) -> str:
    """As in `$1,250` or `CHF 3.50`."""
    if 0 < value < 0.005:
        return f"under {_named('0.01', currency)}"
    return _named(f"{value:,.{0 if value >= 100 else 2}f}", currency)


def price(value: float, currency: str) -> str:
    """A setting, with all its digits."""
    digits = f"{value:,.12g}"
    return _named(digits + "0" * (digits[-2:-1] == "."), currency)
