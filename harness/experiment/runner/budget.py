"""A hard cap on spending, with the worst case of every call in flight set aside."""

import asyncio


class Budget:
    """Dollars for all models together. Each call reserves under its id, and then settles."""

    def __init__(self, cap: float, spent: float) -> None:
        self.cap, self.spent = cap, spent
        self.held: dict[str, float] = {}
        self.settled = asyncio.Event()
        self._reserved = 0.0

    def fits(self, worst_case: float) -> bool:
        return not worst_case or self.spent + self._reserved + worst_case <= self.cap

    def reserve(self, call_id: str, worst_case: float) -> None:
        self.held[call_id] = worst_case
        self._reserved += worst_case

    def settle(self, call_id: str, cost: float) -> None:
        self._reserved -= self.held.pop(call_id, 0)
        if not self.held:
            self._reserved = 0.0  # Or rounding would leave a reservation that never clears.
        self.spent += cost
        self.settled.set()
        self.settled = asyncio.Event()
