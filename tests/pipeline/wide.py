"""A pair of many tiles that is quick to map, and what it means for two results to be the same."""

import numpy as np

from landshift.results.vectors import read_fields
from tests.scenery import BANDS, counts, forest, noisy, painted, read, write

TILES = 12


def wide_pair(folder):
    ground = np.tile(forest((64, 1024)), TILES)
    cleared = painted(ground, np.s_[20:40, 900:3200])
    for col in range(4090, 12_000, 1024):
        cleared = painted(cleared, np.s_[10 : 10 + col // 300, col : col + 12])
    dates = {"before": noisy(ground, 1), "after": noisy(cleared, 2)}
    return [write(folder / f"{name}.tif", counts(date), names=BANDS, scale=1e-4) for name, date in dates.items()]


def assert_same(result, expected):
    assert expected.summary.changed_px or read(expected.score_path).any()
    for name in ("change_path", "score_path"):
        np.testing.assert_array_equal(read(getattr(result, name)), read(getattr(expected, name)))
    own = {"created", "resumed_tiles"}
    assert result.summary.model_dump(exclude=own) == expected.summary.model_dump(exclude=own)
    np.testing.assert_equal(read_fields(result.regions_path), read_fields(expected.regions_path))
    pictures = [
        [part for part in one.report_path.read_text().split('"') if "base64" in part] for one in (result, expected)
    ]
    assert pictures[0] == pictures[1]
    assert sorted(file.name for file in result.folder.iterdir()) == expected.summary.files
    assert not list(result.folder.parent.glob(".landshift-*"))
