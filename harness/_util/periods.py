"""Months as flags and settings spell them."""

import re
from datetime import date

from harness._util.errors import InputError

# Spelt out because `calendar` follows the machine's locale, which would change a prompt's hash.
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


def month_text(value: object, what: str = "month") -> str:
    """`value` as YYYY-MM. A pandas period or a date will do."""
    if isinstance(value, date):
        value = f"{value.year}-{value.month}"
    match = re.fullmatch(r"((?:19|20)[0-9]{2})-(0?[1-9]|1[0-2])", str(value).strip())
    if not match:
        raise InputError(f"The {what} {str(value)!r} is not a month written as YYYY-MM.")
    return f"{match[1]}-{int(match[2]):02d}"


def month_in_words(month: str) -> str:
    """2021-04 as April 2021."""
    return f"{MONTH_NAMES[int(month[5:7]) - 1]} {month[:4]}"
