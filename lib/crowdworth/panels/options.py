"""What a user can say about their forecasts."""

from dataclasses import dataclass

from crowdworth.tables.settings import ReadingOptions


@dataclass(frozen=True, kw_only=True)
class Options(ReadingOptions):
    """All of `ReadingOptions`, and which of the forecasts that were read should count.

    Attributes
    ----------
    lead : str, optional
        Learn from forecasts made at least this long before resolution, such as "7d" or "12h".
    """

    lead: str | None = None
