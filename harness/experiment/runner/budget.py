"""A hard cap on spending, with the worst case of every call in flight set aside."""

import asyncio


class Budget:
    def __init__(self, cap: float, spent: float) -> None:
        self.cap = cap
        self.spent = spent
        self.accounts: list[Account] = []
        self.settled = asyncio.Event()

    def fits(self, worst_case: float) -> bool:
        reserved = sum(account.reserved for account in self.accounts)
        return not worst_case or self.spent + reserved + worst_case <= self.cap


class Account:
    """One model's reservations."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.reserved = 0.0
        self._count = 0
        budget.accounts.append(self)

    def reserve(self, worst_case: float) -> None:
        self.reserved += worst_case
        self._count += 1

    def take_over(self, worst_case: float) -> None:
        """Reserve for a request from an earlier run, which was counted as spent."""
        self.budget.spent -= worst_case
        self.reserve(worst_case)

    def settle(self, worst_case: float, cost: float) -> None:
        self._count -= 1
        # Exactly zero at the end, or rounding would leave a reservation that never clears.
        self.reserved = self.reserved - worst_case if self._count > 0 else 0.0
        self.budget.spent += cost
        self.budget.settled.set()
        self.budget.settled = asyncio.Event()

    def close(self) -> None:
        """What is still reserved counts as spent, so that no other model waits for it."""
        self._count = 1
        self.settle(self.reserved, self.reserved)
