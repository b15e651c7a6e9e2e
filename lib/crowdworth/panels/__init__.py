"""From tidy rows to answers: a panel, its pooled forecasts and its backtest."""
