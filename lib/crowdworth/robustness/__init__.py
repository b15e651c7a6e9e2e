"""Our own tests of the study: other seeds, coverage, and worlds that break its assumptions."""
