"""Four published crowds: where their files are, how to fetch them, and how to read them."""
