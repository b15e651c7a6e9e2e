"""`CrowdPool` and its insides. `model.py` gives the order in which they are learned."""

from crowdworth.pools.crowd.change import Change
from crowdworth.pools.crowd.estimator import CrowdPool, LittleHistoryWarning
from crowdworth.pools.crowd.model import Guarded
from crowdworth.pools.crowd.options import mixed, normalised

__all__ = ["Change", "CrowdPool", "Guarded", "LittleHistoryWarning", "mixed", "normalised"]
