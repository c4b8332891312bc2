"""A loopback server that bills prompt caching by the vendors' documented rules.

    with BillingServer() as server:
        ...  # Run a study with the variables in `server.variables`.
    bill = server.accounts["claude-opus-5-5"]
    bill.paid / bill.limit

`Account.charge(read_request(route, body), now, answered)` does the same with no socket.
"""

from .account import Account, Usage
from .rules import BadRequestError, read_request
from .server import BillingServer

__all__ = ["Account", "BadRequestError", "BillingServer", "Usage", "read_request"]
