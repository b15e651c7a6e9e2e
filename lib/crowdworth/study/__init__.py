"""The study: configs, random streams, simulator, runner, ledger and analysis."""
