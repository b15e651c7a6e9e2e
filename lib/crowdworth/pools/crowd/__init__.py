"""`CrowdPool` and its insides. `fitting.py` gives the order in which they are learned."""

from crowdworth.pools.crowd.blend import mixed
from crowdworth.pools.crowd.estimator import CrowdPool, LittleHistoryWarning
from crowdworth.pools.crowd.model import Guarded
from crowdworth.pools.crowd.softmax import Softmax
from crowdworth.pools.crowd.traits import Change

__all__ = ["Change", "CrowdPool", "Guarded", "LittleHistoryWarning", "Softmax", "mixed"]
