import numpy as np
import pyogrio
import pytest
import shapely

from landshift.imagery.areas import open_features


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_shapefile_that_lost_its_cpg_keeps_its_names(tmp_path, encoding):
    file, names = tmp_path / "zones.shp", np.array(["São Félix"], object)
    shapes = shapely.to_wkb([shapely.box(0, 0, 1, 1)])
    pyogrio.raw.write(file, shapes, [names], ["name"], geometry_type="Polygon", crs="EPSG:4326", encoding=encoding)
    file.with_suffix(".cpg").unlink()
    assert open_features(file).names() == ["São Félix"]
