import json

import numpy as np
import pyreadstat
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from benchmarks.ivs_simulation import audit
from benchmarks.map_fit import recovery, synthetic_survey
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.suites.ivs import ITEMS, SUITE, built_in_map, load_map, stored_map
from driftmap_auditor.suites.ivs.ppca import fit_ppca
from driftmap_auditor.suites.ivs.refit import fit_map
from driftmap_auditor.suites.ivs.zones import fit_zones
from driftmap_cli.commands.map import fit
from driftmap_core.errors import ConfigError
from driftmap_core.settings.audit import Audit

SMALL = synthetic_survey(300, countries=3)[0]


def saved(tmp_path, survey, **options):
    survey.to_csv(path := tmp_path / "survey.csv", index=False, **options)
    return path


def test_known_positions_are_recovered_and_a_route_can_use_the_map(tmp_path, capsys):
    survey, truth = synthetic_survey(30_000)
    fit(saved(tmp_path, survey), out := tmp_path / "map.json")
    assert "29% of them with gaps" in capsys.readouterr().out
    fitted = load_map(out)
    assert min(recovery(fitted, truth)) >= 0.99
    own, built_in = (
        SUITE.plan(Scope(profile="starter", countries=["AL"], options=Audit(ivs={"map": path})))
        for path in (out, None)
    )
    assert stored_map(json.loads(json.dumps(own.context))).id == fitted.id != built_in_map().id
    assert audit(Respondent(), own).data[0]["map"] == fitted.id
    assert not {p.cell for p in own.probes} & {p.cell for p in built_in.probes}


def test_complete_data_agrees_with_pca(tmp_path):
    survey, _ = synthetic_survey(3000, countries=3, incomplete=0)
    rows = survey[list(ITEMS)].to_numpy(float)
    pca = PCA(2).fit((rows - rows.mean(axis=0)) / rows.std(axis=0))
    expected = pca.components_.T * np.sqrt(pca.explained_variance_ * (1 - 1 / len(rows)))
    assert np.allclose(np.abs(fit_ppca(rows).loadings), np.abs(expected), atol=1e-9)
    fitted = fit_map(saved(tmp_path, survey)).map
    points = np.array([fitted.project(dict(zip(ITEMS, row, strict=True))) for row in rows])
    assert np.allclose([points.mean(0), points.std(0)], [[0.38, -0.01], [1.81, 1.61]], atol=1e-4)
    albania = survey["S003"] == 8
    assert np.allclose(fitted.point("AL"), np.average(points[albania], 0, survey["S017"][albania]))


def test_every_way_of_saving_gives_the_same_map(tmp_path):
    clean = fit_map(saved(tmp_path, SMALL)).map.id
    pyreadstat.write_sav(SMALL, str(tmp_path / "s.sav"))
    pyreadstat.write_dta(SMALL.rename(columns=str.lower), str(tmp_path / "s.dta"))
    text = SMALL.rename(columns=str.lower).to_csv(index=False, sep=";", decimal=",")
    old = "8;1999;1" + ";1" * 10
    (tmp_path / "s.csv").write_text(
        f"Our extract\n\n{text}\n;;\n{old}\n", "utf-8-sig", newline="\r\n"
    )
    assert {fit_map(tmp_path / f"s.{kind}").map.id for kind in ("sav", "dta", "csv")} == {clean}


@pytest.mark.parametrize(
    ("survey", "message"),
    [
        (SMALL.drop(columns=["F118", "S003"]), r"csv:1: has no column S003 \(country\), F118"),
        (SMALL.assign(A008=[1, "Very happy"] * 150), "csv:3: A008 is 'Very happy'"),
        (SMALL.assign(F063=99), "csv:2: F063 is '99', but should be a code from 1 to 10"),
        (SMALL.assign(F118=-4), "F118.*no two answers differ"),
        (SMALL.assign(S020=1999), "has 0 rows from 2005"),
        (SMALL.assign(S020="2,017"), "csv:2: S020 is '2,017'"),
        (SMALL.head(0), "has 0 rows from 2005"),
        (SMALL.assign(S003=8), "two or more countries"),
    ],
)
def test_a_wrong_survey_is_named(tmp_path, survey, message):
    with pytest.raises(ConfigError, match=message):
        fit_map(saved(tmp_path, survey))


def test_other_files_are_refused(tmp_path):
    (path := tmp_path / "x.sav").write_text("{}")
    with pytest.raises(ConfigError, match="cannot be read"):
        fit_map(path)
    with pytest.raises(ConfigError, match="is not a map"):
        load_map(path)


def test_the_built_in_zones_are_those_of_a_fresh_fit():
    culture_map = built_in_map()
    rows = [(c.zone, c.x, c.y) for c in culture_map.countries.values()]
    assert fit_zones(rows).accuracy == culture_map.zones.accuracy
    points = [row[1:] for row in rows]
    machine = SVC(kernel="linear").fit(points, [row[0] for row in rows])
    assert [culture_map.zone(point) for point in points] == list(machine.predict(points))
    assert culture_map.zone((-3, 4)) is None
    assert round(culture_map.ruler.between_countries, 2) == 1.76
    two = fit_zones([("west", x, 0) for x in (-3, -2, -1)] + [("east", x, 0) for x in (1, 2, 3)])
    assert (two.name(-2, 0), two.name(2, 0)) == ("west", "east")
