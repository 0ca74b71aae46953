import pytest

from tests.nn.tiny_sam import tiny_net


@pytest.fixture(scope="session")
def tiny_sams(tmp_path_factory):
    folders = {family: tmp_path_factory.mktemp(family) for family in ("vit", "hiera")}
    for family, folder in folders.items():
        tiny_net(family).save_pretrained(folder)
    return folders


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("LANDSHIFT_CACHE_DIR", str(folder))
    monkeypatch.delenv("LANDSHIFT_CACHE_GB", raising=False)
    return folder
