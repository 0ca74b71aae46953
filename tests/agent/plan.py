"""Where the test map changes. A pixel is 0.01 ha."""

import numpy as np

EQUAL_AREA = "EPSG:6933"
SHAPE = (300, 300)
LOSSES = (np.s_[20:60, 20:70], np.s_[30:50, 200:230], np.s_[200:210, 40:50], np.s_[280:284, 100:220])
"""20 ha in the north-west, 6 ha in the north-east, 1 ha in the south-west, and a road of 4.8 ha along the south."""
GAINS = (np.s_[170:190, 230:245],)
"""3 ha in the south-east."""
CLOUD = np.s_[100:130, 250:290]
"""12 ha."""
ZONES = {"Kibara Reserve": ((0, 100), (0, 45)), "Otter Creek": ((10, 200), (190, 300)), "=Lot 7": ((220, 260), (0, 60))}
