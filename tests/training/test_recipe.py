from pathlib import Path

import pytest

from landshift.errors import SettingError
from landshift.training.recipe import Recipe, read_recipe


@pytest.mark.parametrize("file", sorted((Path(__file__).parents[2] / "recipes").glob("*.toml")), ids=lambda f: f.stem)
def test_our_recipes_can_be_read(file):
    assert read_recipe(file) != Recipe()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[schedule]\nrounds = 3", "schedule.rounds: there is no such key"),
        ("[schedule]\ncrop_px = 100", "multiple of 32"),
        ("[network.settings]\nbands = 4", "bands comes from the data"),
        ("[[stages]]\nschedule.minutes = 4", "the stages share them"),
        ('[model]\nclasses = ["No change", "built"]', 'leave out "no change"'),
        ("[schedule]\ncrop_px = 32000", "less than or equal to 2048"),
        ("steps: 3", "is not TOML"),
    ],
)
def test_a_faulty_recipe_is_explained(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(SettingError, match=rf"recipe\.toml.*{cause}"):
        read_recipe(tmp_path / "recipe.toml")


def test_a_stage_changes_only_what_it_names(tmp_path):
    text = "[schedule]\nbatch = 4\n[augmentation]\nplain = true\nblur = 1\n[[stages]]\nschedule.steps = 9\n[[stages]]"
    (tmp_path / "recipe.toml").write_text(text, encoding="utf-8-sig")
    first, second = read_recipe(tmp_path / "recipe.toml").changed({"schedule.crop_px": 64}).whole_stages()
    assert (first.schedule.steps, second.schedule.steps) == (9, 4000)
    assert (first.schedule.batch, first.schedule.crop_px) == (4, 64)
    assert (second.augmentation.blur, second.augmentation.relight) == (1, 0)


def test_a_stages_steps_replace_the_recipes_epochs():
    recipe = Recipe(schedule={"epochs": 9}, stages=[{"schedule": {"steps": 20}}, {}])
    assert [stage.schedule.epochs for stage in recipe.whole_stages()] == [None, 9]
