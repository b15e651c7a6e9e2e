"""Users' files and the public data sets: to a panel, and from a panel to pooled forecasts."""
