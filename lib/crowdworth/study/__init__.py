"""The study itself. Read it in this order: streams, simulator, experiment, analysis."""
