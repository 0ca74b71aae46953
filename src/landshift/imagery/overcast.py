"""Plain files that are nearly all cloud. Their values do not look like reflectance, so alone they go unscreened."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from landshift.imagery.image import Image
from landshift.imagery.products.single_file import BRIGHTEST_DARK_BLUE
from landshift.imagery.scene import Scene

_BRIGHTEST_CLOUD = 2


def screened_like(image: Image, fellows: Iterable[Image]) -> Image:
    """With each overcast scene taken for reflectance, where a clearer one that is stored alike shows it to be."""
    known = [_storage(scene) for fellow in fellows for scene in fellow.scenes if scene.screens_clouds]

    def judged(scene: Scene) -> Scene:
        if scene.reflectance or _storage(scene) not in known:
            return scene
        blue = next(layer.glimpse(band) for layer in scene.layers for band in layer.bands if band.name == "blue")
        overcast = blue.size and BRIGHTEST_DARK_BLUE <= np.percentile(blue, 10) < _BRIGHTEST_CLOUD
        return replace(scene, reflectance="top of atmosphere") if overcast else scene

    scenes = tuple(map(judged, image.scenes))
    return image if scenes == image.scenes else replace(image, scenes=scenes)


def _storage(scene: Scene) -> object:
    return scene.bands, scene.rasters[0].dtypes
