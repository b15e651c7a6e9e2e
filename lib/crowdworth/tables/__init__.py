"""From a user's file to tidy rows: its format, its layout, and what its values and dates mean."""
