import platform
import re
from dataclasses import fields

import pytest
import yaml

from manyview.engines import adapters
from manyview.errors import UserError
from manyview.studies.common.config import Config
from manyview.studies.common.origins import changes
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
        ({"name": "published"}, "2018 authors"),
        ({"share": "4/3"}, "no share 4 of 3"),
        ({"share": 2}, "share"),
        ({"config_definitions": {"new": {"max_size": 9}}}, "new.max_params: This key is required"),
        ({"engine_definitions": {"pysr": {"options": {"precision": 16}}}}, "choices: 32, 64"),
        ({"best_model_by": "tset"}, "Valid choices: train, test"),
        ({"engine_definitions": {"eggp": {"options": {"generation": 1}}}}, "'generations'"),
        ({"engine_definitions": {"eggp": {"options": {"generations": -1}}}}, "minimum of 1"),
        ({"engine_definitions": {"new": {"adapter": "opron"}}}, "Did you mean 'operon'"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {}}}, "needs a path"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {"path": "no.csv"}}}, "doesn't exist"),
        ({"datasets": ["d"], "dataset_definitions": {"d": {"source": "ornge"}}}, "'orange'"),
        ({"dataset_definitions": {"orange": {"figure": 3}}}, "share a figure number"),
        ({"split": "egde"}, "split: Unknown value 'egde'. Did you mean 'edge'"),
        ({"split": {"colum": "s"}}, "split: Unknown key 'colum'. Did you mean 'column'"),
        ({"scores": ["chi"]}, "Unknown score 'chi'. Did you mean 'chi2'"),
        ({"scores": ["absent.py"]}, "Can't read the score absent.py"),
        ({"rank_by": "chi2"}, "Unknown rank_by 'chi2'.*test_chi2"),
        ({"rank_by": "test_chi2"}, "supernovae has no sigma"),
        ({"select_by": "aicc"}, "Did you mean 'aic'"),
        ({"figures": {"widht": 3}}, "Did you mean 'width'"),
        ({"engines": ["accepted"]}, "supernovae has none"),
        ({"dataset_definitions": {"orange": {"edge": {"side": "top"}}}}, "choices: high, low"),
        ({"dataset_definitions": {"orange": {"where": "age >"}}}, "orange.where: Can't read"),
        ({"dataset_definitions": {"orange": {"law": {"shared": []}}}}, "law.formula: This key"),
        ({"engine_definitions": {"eggp": {"sweep": {"agregation": ["mean"]}}}}, "'aggregation'"),
        ({"engine_definitions": {"eggp": {"sweep": {"aggregation": ["meen"]}}}}, "'mean'"),
        ({"engine_definitions": {"eggp": {"sweep": {"options.generation": [1]}}}}, "'generations'"),
        ({"engine_definitions": {"eggp": {"sweep": {"time_limit": [1, 1]}}}}, "twice"),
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
    options |= {
        "native": {"options": {"candidates": "null"}},
        "pysr": {"options": {"precision": "64"}},
    }
    study = load_study(seeds=["0", "12"], time_limit=60.0, engine_definitions=options)
    assert study.grid.seeds == [0, 12]
    key = study.grid.runs()[0]
    assert not changes(study.origin(key), load_study(time_limit="60").origin(key))
    assert study.settings("eggp", "size30_params4", 12).options["generations"] == 5
    assert study.settings("native", "size30_params4", 12).options["candidates"] is None
    assert study.settings("pysr", "size30_params4", 12).options["precision"] == 64


@pytest.mark.parametrize("preset", sorted((REPO / "presets").glob("*.yaml")), ids=lambda p: p.stem)
def test_presets_are_valid_and_named_after_their_file(preset):
    assert load_study(**yaml.safe_load(preset.read_text())).grid.name == preset.stem


def test_every_key_and_option_is_documented():
    schema = Config.model_json_schema()
    keys = [key for part in [schema, *schema["$defs"].values()] for key in part["properties"]]
    options = [
        f.name
        for one in (*adapters.built_in(), *adapters.baselines())
        for f in fields(adapters.load(one).Options)
    ]
    docs = "".join(page.read_text() for page in (REPO / "docs").rglob("*.md"))
    assert {*keys, *options} <= set(re.findall(r"`(\w+)`", docs))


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
