"""One small map whose every figure is known by construction: rectangles of 10 m pixels on an equal-area grid."""

import pytest

import landshift
from landshift.agent.conversation import Conversation
from landshift.agent.session import Session
from landshift.agent.workspace import Workspace
from tests import scenery
from tests.agent.plan import CLOUD, EQUAL_AREA, GAINS, LOSSES, SHAPE, ZONES


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opened")
    before = after = scenery.forest(SHAPE)
    for where in LOSSES:
        after = scenery.painted(after, where)
    for where in GAINS:
        before = scenery.painted(before, where)
    images = scenery.write_pair(folder, scenery.noisy(before, 1), scenery.noisy(after, 2), crs=EQUAL_AREA)
    cloud = scenery.write(folder / "cloud.tif", scenery.mask_of(CLOUD, SHAPE).astype("uint8"), crs=EQUAL_AREA)
    boxes = {name: scenery.box(*ranges) for name, ranges in ZONES.items()}
    zones = scenery.write_geojson(folder / "zones.geojson", boxes, EQUAL_AREA)
    landshift.detect(*images, folder / "result", zones=zones, mask=cloud, model="dndvi", coregister=False)
    return folder


@pytest.fixture
def session(folder, tmp_path):
    session = Session(Workspace(folder, tmp_path / "out"))
    session.use_result(session.workspace.result("result"))
    return session


@pytest.fixture
def ask(session):
    return Conversation(session).ask
