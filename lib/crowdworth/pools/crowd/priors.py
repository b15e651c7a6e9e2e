"""Every number that `CrowdPool` assumes, named for what it decides. The appendix has the same table."""

import numpy as np

# The record

# Fewer unrelated questions than this cannot show a correlation, a group or a change.
FEWEST_TO_MEASURE = 12
# A voice with no more answers than this has shown no errors, and is treated as a newcomer.
FEWEST_ANSWERS = 2
# A record of this many balanced, unrelated questions is half trusted.
HALF_TRUSTED_RECORD = 4
# With no outcome at all, the fallback has this share of every probability, and the prior has the rest.
FALLBACK_WITHOUT_HISTORY = 0.5
# The fallback's weights are held toward equal ones by this many questions' worth for each voice.
EQUAL_WEIGHT_QUESTIONS = 0.5
# A stated 0 means this fraction of the small probabilities that the crowd gives otherwise.
ZERO_AS_FRACTION = 0.25

# Errors

# Forecasters whose errors correlate above this are copies.
COPY_CORRELATION = 0.98
# A source makes a group only if it adds this much to the correlation that everyone shares.
LEAST_GROUP_RISE = 0.075
# The chance that no error is shared by everyone.
NO_SHARED_LAYER = 0.8
# The chance that the crowd is calibrated, that it is unbiased, and that the base rate is one half; each.
AS_EXPECTED = 0.9
# If not, the standard deviations that a deviation may have, and their chances.
DEVIATION_SCALES = np.array([0, 0.1, 0.3, 0.9])
DEVIATION_CHANCES = np.array([3, 1, 1, 1]) / 6
BASE_RATE_VARIANCE = 1.5
# A forecaster who knows anything has at least this skill.
LEAST_SKILL = 0.3
# Log odds that vary less than this are as good as constant.
LEAST_SPREAD = 0.03
# A forecast counts in the likelihood ratio as at most this many standard deviations from its mean.
OUTLIER_BOUND = 4.0
# The weight that a newcomer deserves is uncertain by this much.
NEWCOMER_DOUBT = 0.5
# Open questions help to measure the correlations until this many have resolved.
OPEN_QUESTIONS_UNTIL = 60

# Calibration

# The log odds that the model of errors is right, if the errors look normal.
MODEL_LOG_ODDS = 7.0
# In following the model, they fall by (this / questions)²: one of few questions looks better than it is.
QUESTIONS_FOR_MODEL = 85
# They fall by this times the share of forecasts that are exactly 0 or 1.
CERTAINTY_PENALTY = 10
# The errors are taken as normal unless Student's t with these degrees of freedom fits them better.
RIVAL_FREEDOM = 16
# The prior standard deviations to average over: of the coefficients that all share, and of each voice's.
SHARED_WIDTHS = (0.15, 0.6, 2.0)
PERSONAL_WIDTHS = (0.1, 0.3, 1.0, 3.0, 10.0)
# The odds of each personal width against the next narrower one, or against none.
WIDER_ODDS = 0.5
# Boldness and levels vary by this much of the shared width.
LEVEL_SCALE = 0.7

# Change

# The log odds of a change somewhere in a dated record.
CHANGE_LOG_ODDS = -1.0
# The log odds that the open questions differ from the record.
UNLIKE_LOG_ODDS = -3.0
# A change moves one series' statistics by about this many standard deviations, or every voice's by this many.
SUDDEN_SHIFT = 1.0
GRADUAL_SHIFT = 0.3
# Open questions may differ by this many without harm.
HARMLESS_SHIFT = 0.1
# One question counts as at most this many standard deviations in any statistic.
SHIFT_BOUND = 3.0
