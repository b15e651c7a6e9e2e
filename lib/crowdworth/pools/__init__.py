"""Forecasts in, one forecast out. Nothing here can see the simulator."""
