"""`CrowdPool` and its insides. `model.py` gives the order in which they are fitted."""

from crowdworth.pools.crowd.estimator import CrowdPool, LittleHistoryWarning

__all__ = ["CrowdPool", "LittleHistoryWarning"]
