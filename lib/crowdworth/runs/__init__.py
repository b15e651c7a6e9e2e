"""Running the study at scale: config files, the runner, ledgers and locks."""
