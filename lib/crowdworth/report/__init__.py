"""The one-file report of `crowdworth pool`."""
