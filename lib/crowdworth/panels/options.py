"""What a user can say about their forecasts."""

from dataclasses import dataclass

from crowdworth.errors import InputError
from crowdworth.tables.settings import ReadingOptions


@dataclass(frozen=True, kw_only=True)
class Options(ReadingOptions):
    """All of `ReadingOptions`, and which of the forecasts that were read should count.

    Attributes
    ----------
    lead : str, optional
        Learn from forecasts made at least this long before resolution, such as "7d" or "12h".
    repeats : "mean", optional
        Average a forecaster's several forecasts on a question, as samples, instead of taking the latest.
    """

    lead: str | None = None
    repeats: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.repeats not in (None, "mean"):
            raise InputError(f"--repeats can only be mean, not {self.repeats!r}.")
