"""A second implementation of the study, which recomputes a ledger. It imports nothing from the first."""

from .findings import Failure
from .receipt import Receipt
from .verification import verify

__all__ = ["Failure", "Receipt", "verify"]
