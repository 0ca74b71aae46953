import numpy as np
import pytest
import shapely

from landshift.analysis.zones import Zones
from landshift.imagery.areas import PolygonArea
from landshift.imagery.grid import Window


@pytest.mark.parametrize("count", [5, 80])
@pytest.mark.parametrize("seed", range(4))
def test_each_zone_has_the_pixels_whose_centres_it_holds_whatever_overlaps_it(count, seed):
    random, window = np.random.default_rng(seed), Window(40, 30, 150, 170)
    discs = shapely.buffer(shapely.points(random.uniform(20, 210, (count, 2))), random.uniform(0.3, 9, count))
    shapes = np.array([*discs, discs[0], discs[0], discs[1] | discs[2], discs[3].buffer(4) - discs[3]])
    change, inside = random.choice(np.uint8([0, 255, 1]), window.shape), random.random(window.shape) < 0.8
    found = dict(Zones([], PolygonArea(shapes), None, 0).count(window, change, None, inside, [1]))
    rows, cols = np.mgrid[40:190, 30:200] + 0.5
    for position, shape in enumerate(shapes):
        held = change[shapely.contains_xy(shape, cols, rows) & inside]
        assert found.get(position, np.zeros((2, 3)))[0].tolist() == [np.sum(held == value) for value in (0, 255, 1)]
