"""The study itself, on NumPy and SciPy alone.

Read it in this order: streams, simulator, learners, experiment, analysis. The other files serve those five.
"""
