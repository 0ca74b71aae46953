"""Every figure and place in a sentence is true of the mask, which is measured again here by other means."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from landshift.analysis.facts import Facts
from landshift.analysis.sentence import sentence
from landshift.analysis.variants import variants
from landshift.captions.checking import contradiction
from tests.scenery import texture

SEVERITIES = {
    "negligible": (0, 1),
    "minor|slight|limited": (1, 5),
    "low|modest": (5, 10),
    "moderate|noticeable": (10, 15),
    "substantial|considerable": (15, 25),
    "extensive|widespread": (25, 40),
    "severe|major": (40, 65),
    "critical": (65, 85),
    "near-total": (85, 101),
}
CELLS = ["top-left", "top-center", "top-right", "middle-left", "center", "middle-right"]
CELLS += ["bottom-left", "bottom-center", "bottom-right"]
COUNTS = {"a single": (1, 1), "one": (1, 1), "two": (2, 2), "a few": (3, 9), "several": (3, 9)}
COUNTS |= {"many": (10, np.inf), "numerous": (10, np.inf)}
VARIATIONS = {"uniform|similar": (0, 0.25), "moderately|somewhat": (0.25, 0.6), "highly|large var": (0.6, np.inf)}
SIZES = {"small": (0, 5), "notable": (5, 10), "extensive": (10, 101)}


@st.composite
def masks(draw):
    """Blobs or boxes of one or two classes, in part of the scene, perhaps with unlabelled ground."""
    random = np.random.default_rng(seed := draw(st.integers(0, 10**6)))
    shape = 3 * random.integers(1, 25, 2)
    noise = texture(shape, seed, random.choice([0.5, 2, 6]))
    mask = (noise >= np.quantile(noise, random.random() ** 0.5)).astype(np.uint8)
    if random.random() < 0.5:
        mask[:] = 0
        side = random.integers(1, 14)
        for row, col in random.integers(0, shape, (random.integers(0, 13), 2)):
            mask[row : row + side + random.integers(2), col : col + side] = 1
    if random.random() < 0.4:
        mask[random.integers(shape[0]) :] = 0
    if random.random() < 0.3:
        mask[:, random.integers(shape[1]) :] *= 2
    if random.random() < 0.3:
        mask[: random.integers(shape[0]), : random.integers(shape[1])] = 255
    return mask


def within(value, bounds):
    return bounds[0] - 1e-9 <= value < bounds[1]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(masks(), st.integers(0, 99))
def test_every_figure_and_place_is_true_of_the_mask(mask, seed):
    facts = Facts.of_mask(mask, ["forest loss", "forest gain"], "forest change", 30)
    said = variants(facts, seed)
    assert len(set(said)) == 4 and said == variants(facts, seed)
    changed, observed = np.isin(mask, [1, 2]), np.sum(mask != 255)
    if not changed.any():
        assert all(text.startswith("no forest change ") for text in said)
        return
    sizes = np.bincount(ndimage.label(changed, np.ones((3, 3)))[0].ravel())[1:]
    cells = changed.reshape(3, mask.shape[0] // 3, 3, -1).sum(axis=(1, 3)).ravel()
    kinds = set(mask[changed])
    subject = (
        "forest change"
        if len(kinds) == 2
        else "forest loss|deforestation"
        if 1 in kinds
        else "forest gain|forest regrowth"
    )

    for text in said:
        (bounds,) = (bounds for words, bounds in SEVERITIES.items() if re.search(rf"\b({words}) ({subject})", text))
        assert within(100 * changed.sum() / observed, bounds)

        named = np.isin(CELLS, text.split())
        if re.search("entirely|confined|(?<!mainly )located", text):
            assert cells[named].all() and not cells[~named].any()
        elif re.search("mainly|primarily|concentrated|mostly", text):
            assert cells[named].sum() > cells.sum() / 2 and cells[named].min() >= max(cells[~named].max(), 1)
        elif "densest" in text:
            assert cells[named].min() > cells[~named].max()
        else:
            assert "across" in text and not named.any()
            assert np.count_nonzero(cells) >= 4 and cells.max() <= cells.sum() / 2

        if "patch" in text:
            least, most = COUNTS[re.search(rf"in ({'|'.join(COUNTS)}) (\w+ )?patch", text)[1]]
            assert least <= len(sizes) <= most
            assert within(
                100 * sizes.max() / observed, SIZES[re.search(r"(small|notable|extensive) (patch|one)", text)[1]]
            )
            spreads = [bounds for words, bounds in VARIATIONS.items() if re.search(words, text)]
            assert len(spreads) == (len(sizes) > 1) and all(within(sizes.std() / sizes.mean(), b) for b in spreads)

    # The summary's sentence, from the same facts.
    text = sentence(facts.found)
    ha, share, count = re.search(
        r"covers ([\d.,]+) ha \(([\d.]+)% .*? in ([\d,]+) patch", text.replace(",", "")
    ).groups()
    assert float(ha) == pytest.approx(0.09 * changed.sum(), rel=0.005) and int(count) == len(sizes)
    assert float(share) == pytest.approx(100 * changed.sum() / observed, rel=0.05)
    # What is true passes the check that a language model's sentences must pass.
    assert [contradiction(text, facts) for text in [*said, text.partition(". ")[0]]] == [None] * 5


def test_deforestation_is_said_only_of_forest():
    mask = np.pad(np.ones((9, 9), np.uint8), 20)
    words = {
        name: " ".join(text for seed in range(20) for text in variants(Facts.of_mask(mask, [name], finds), seed))
        for name, finds in [
            ("vegetation loss", "spectral change"),
            ("forest loss", "forest change"),
            ("changed", "building change"),
        ]
    }
    assert "forest" not in words["vegetation loss"] and "deforestation" in words["forest loss"]
    assert words["changed"].count("building change ") == 80
