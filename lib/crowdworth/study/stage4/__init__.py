"""Stage 4, which is ours and not the study's: the pools in worlds that break the study's assumptions."""
