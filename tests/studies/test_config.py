import platform
import re
from dataclasses import fields, is_dataclass
from typing import get_args, get_origin, get_type_hints

import pytest
import yaml

from manyview.core.errors import UserError
from manyview.engines import adapters
from manyview.studies.common.config import Config
from support import REPO, load_study


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ({"time_limt": 5}, "Did you mean 'time_limit'.*Valid choices: name, datasets"),
        ({"engines": ["egp"]}, "Did you mean 'eggp'.*operon_increased"),
        ({"datasets": ["galaxy"]}, "Did you mean 'galaxies'.*nikuradse"),
        ({"configs": ["size15"]}, "size30_params4"),
        ({"operators": ["power"]}, "Did you mean 'pow'"),
        ({"time_limit": -1}, "time_limit: -1 is not allowed; it must be above 0"),
        ({"time_limit": float("nan")}, "time_limit"),
        ({"engines": "eggp"}, r"brackets: \[eggp\]"),
        ({"seeds": []}, "seeds"),
        ({"seeds": [1, 1]}, "non-unique"),
        ({"name": "../up"}, "name"),
        ({"best_model_by": "tset"}, "Valid choices: train, test"),
        ({"engine_definitions": {"eggp": {"options": {"generation": 1}}}}, "'generations'"),
        ({"engine_definitions": {"eggp": {"options": {"generations": -1}}}}, "minimum of 1"),
        ({"engine_definitions": {"new": {"adapter": "opron"}}}, "Did you mean 'operon'"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {}}}, "needs a path"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {"path": "no.csv"}}}, "doesn't exist"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {"source": "ornge"}}}, "'orange'"),
        ({"dataset_definitions": {"orange": {"figure": 3}}}, "share a figure number"),
    ],
)
def test_mistakes_are_refused_with_the_choices(overlay, message):
    with pytest.raises(UserError, match=message):
        load_study(**overlay)


def test_native_options_may_be_lists_and_negative_numbers():
    options = {"increasing": ["X"], "lowest": -1, "candidates": None}
    study = load_study(engine_definitions={"native": {"options": options}})
    assert study.settings("native", "size15_params2", 0).options == options


def test_values_from_the_command_line_get_their_types():
    options = {"eggp": {"options": {"generations": "5"}}}
    study = load_study(seeds=["0", "12"], time_limit=60.0, engine_definitions=options)
    assert study.grid.seeds == [0, 12]
    assert repr(study.config.time_limit) == "60"
    assert study.settings("eggp", "size30_params4", 12).options["generations"] == 5


@pytest.mark.parametrize("preset", sorted((REPO / "presets").glob("*.yaml")), ids=lambda p: p.stem)
def test_presets_are_valid_and_named_after_their_file(preset):
    assert load_study(**yaml.safe_load(preset.read_text())).grid.name == preset.stem


def test_every_key_and_option_is_documented():
    def keys(schema):
        for key, inner in schema.get("properties", {}).items():
            yield key
            yield from keys(inner)
        if isinstance(schema.get("additionalProperties"), dict):
            yield from keys(schema["additionalProperties"])

    schema = yaml.safe_load((REPO / "workflow/schemas/config.schema.yaml").read_text())
    options = [f.name for one in adapters.built_in() for f in fields(adapters.load(one).Options)]
    docs = "".join(page.read_text() for page in (REPO / "docs").rglob("*.md"))
    assert {*keys(schema), *options} <= set(re.findall(r"`(\w+)`", docs))


def test_the_types_and_the_schema_have_the_same_keys():
    def compare(hint, schema):
        if get_origin(hint) is dict:
            compare(get_args(hint)[1], schema.get("additionalProperties"))
        elif is_dataclass(hint):
            hints = get_type_hints(hint)
            assert hints.keys() == schema["properties"].keys()
            for name, inner in hints.items():
                compare(inner, schema["properties"][name])

    compare(Config, yaml.safe_load((REPO / "workflow/schemas/config.schema.yaml").read_text()))


def test_a_config_can_leave_the_constants_to_the_engine_or_lift_its_cap():
    caps = {"max_size": 9, "max_params": 1}
    study = load_study(config_definitions={"own": caps, "none": caps | {"max_constants": None}})
    assert [study.settings("physo", one, 0).max_constants for one in ("own", "none")] == [2, None]


def test_the_demo_leaves_out_an_engine_without_a_build_and_says_so(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    demo = load_study(**yaml.safe_load((REPO / "presets/demo.yaml").read_text()))
    assert demo.grid.engines == ["physo", "eggp", "native"]
    assert "operon is left out: it has no build for Linux aarch64." in demo.notes()
    assert "operon" in load_study().grid.engines


def test_ignored_uncertainties_are_noted_for_a_dataset_that_inherits_them():
    copy = {"copy": {"source": "simulated_reaction"}}
    study = load_study(engines=["eggp"], datasets=["copy"], dataset_definitions=copy)
    assert any("uncertainties" in note for note in study.notes())
