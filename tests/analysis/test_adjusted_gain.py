import decimal
import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.stats
from click.testing import CliRunner
from sklearn import datasets, feature_selection, metrics
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

import shannoncode as sc
from shannoncode.analysis.chance import expected_information, shrunk
from shannoncode.cli import shannoncode
from shannoncode.sources.tables import counting


def columns(source, target="y", **options):
    return {column.name: column for column in sc.measure_table(source, target, **options).columns}


def chance(xs, ys):
    return expected_mutual_information(contingency_matrix(xs, ys, sparse=True), len(xs)) / math.log(2)


def adjusted(xs, ys):
    expected = chance(xs, ys)
    return shrunk(metrics.mutual_info_score(xs, ys) / math.log(2) - expected, expected, len(xs))


@pytest.mark.parametrize("rows", [2, 7, 60, 3000])
def test_chance_against_scikit_learn(rows):
    random = np.random.default_rng(rows)
    for power in (1.2, 2, 5):
        xs, ys = random.zipf(power, (2, rows)) % 300
        spectra = (Counter(Counter(values.tolist()).values()) for values in (xs, ys))
        assert expected_information(*spectra) == pytest.approx(chance(xs, ys), abs=1e-9)


def test_chance_in_a_huge_table_is_that_of_chi_squared():
    assert expected_information({10**8: 4}, {2 * 10**8: 2}) == pytest.approx(3 / (8e8 * math.log(2)), rel=1e-3)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_ranking_against_scikit_learn(name):
    data, random = getattr(datasets, f"load_{name}")(as_frame=True), np.random.default_rng(0)
    rows = len(data.frame)
    useless = {
        "normal": random.normal(size=rows),
        "uniform": random.uniform(size=rows),
        "integers": random.integers(1000, size=rows),
        "row": np.arange(rows),  # iris and wine are sorted by class
        "serial": 1000 + 50 * np.arange(rows),
        "shuffled": random.permutation(rows),
        "patient_id": np.sort(random.choice(10**9, rows, replace=False)),
        "label": [f"r{at}" for at in range(rows)],
    }
    found = columns(data.frame.assign(**useless).to_csv(index=False).encode(), "target")
    assert max(found[column].adjusted_gain for column in useless) < 0.05
    assert not any(found[column].looks_like_identifier for column in data.data)
    estimate = getattr(feature_selection, "mutual_info_regression" if name == "diabetes" else "mutual_info_classif")
    gains = [found[column].adjusted_gain for column in data.data]
    assert scipy.stats.spearmanr(gains, estimate(data.data, data.target, random_state=0)).statistic >= 0.8
    assert found[next(iter(found))].adjusted_gain == max(gains)


def test_noise_seldom_gains_anything_in_a_short_table():
    random, classes = np.random.default_rng(0), np.arange(150) // 50
    noise = np.hstack([random.normal(size=(150, 250)), random.integers(6, size=(150, 249))])
    gains = [column.adjusted_gain for column in columns(pd.DataFrame(noise).assign(y=classes)).values()]
    assert sum(gain >= 0.05 for gain in gains[:-1]) <= 1
    assert shrunk(1.0, 0.03, 150) > 0.99


@pytest.mark.parametrize("rows", [150, 12_000])
def test_identifiers_of_any_form_gain_nothing_in_a_sorted_table(rows):
    random, at = np.random.default_rng(0), np.arange(rows)
    classes, sparse = at * 3 // rows, np.sort(random.choice(10**12, rows, replace=False))
    forms = [
        *(at + 1, at[::-1], at * 1.0, 10**18 + 10**6 * at, at.clip(2), sparse, sparse[::-1]),
        *(classes * 10**7 + at, random.integers(1, 500, rows).cumsum(), random.permutation(sparse)),
        *([f"{one:06}" for one in at], [f"S-{one}" for one in at]),
    ]
    frame = pd.DataFrame(dict(enumerate(forms))).assign(id_of_day=at, y=classes)
    for source in (frame, frame.to_csv(index=False).encode()):
        assert max(column.adjusted_gain or 0 for column in columns(source).values()) < 0.05


def test_a_feature_keeps_its_gain_in_a_table_that_is_sorted_by_it():
    random, at = np.random.default_rng(0), np.arange(150)
    features = {"t": 1871 + at, "dayOfTrial": at, "size": np.sort(random.lognormal(14, 1, 150)).round()}
    features["people"] = (10**7 * 1.003**at).round()
    found = columns(pd.DataFrame({**features, "y": at > 74}))
    assert all(found[name].adjusted_gain > 0.9 for name in features)
    assert not found["t"].looks_like_identifier
    uniform = random.integers(10**6, size=150)
    assert columns(pd.DataFrame({"x": uniform, "y": uniform > np.median(uniform)}))["x"].adjusted_gain > 0.9


def test_dates_and_times_are_binned_as_numbers_are():
    at = np.random.default_rng(0).permutation(200)
    dates = pd.Series(pd.Timestamp("1998-11-03") + pd.to_timedelta(at * 791, "h"))
    minutes = pd.Series(pd.Timestamp("2020-03-04") + pd.to_timedelta(at * 7, "min"))
    formats = ["%F", "%Y/%m/%d", "%FT%TZ", "%Y-%m", "%m/%d/%Y", "%d/%m/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%Y"]
    formats = [one.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S") for one in formats]
    frame = pd.DataFrame({one: dates.dt.strftime(one) for one in formats})
    frame = frame.assign(clock=minutes.dt.strftime("%H:%M"), noon=minutes.dt.strftime("%m/%d/%Y %I:%M %p"))
    frame = frame.assign(naive=dates, zoned=dates.dt.tz_localize("UTC"), date=dates.dt.date, clock2=minutes.dt.time)
    frame = frame.assign(y=at // 50)
    for source in (frame, pa.table(frame), frame.to_csv(index=False).encode()):
        *found, _ = columns(source).values()
        assert {column.name for column in found if column.bins != 4 or column.adjusted_gain < 1.9} == set()
    assert columns(frame.assign(wait=dates - dates[0]), "wait")["y"].adjusted_gain > 1.9


def test_the_textbook_gain():
    outlook, play = ["sunny"] * 5 + ["overcast"] * 4 + ["rain"] * 5, list("yynnn" + "yyyy" + "yyynn")
    humidity = list("nnhhh" + "hnhn" + "hnnnh")
    found = columns(pd.DataFrame({"row": range(14), "humidity": humidity, "outlook": outlook, "y": play}))
    assert list(found) == ["outlook", "humidity", "row", "y"]
    assert found["y"].entropy == found["row"].information_gain == pytest.approx(0.9402859587)
    assert found["outlook"].information_gain == pytest.approx(0.2467498198)
    assert found["outlook"].adjusted_gain == pytest.approx(adjusted(outlook, play))


@pytest.mark.parametrize("drop_missing", [False, True])
def test_bins_against_pandas(drop_missing):
    x, noise = np.random.default_rng(1).normal(size=(2, 625))
    frame = pd.DataFrame({"x": x, "y": x + noise})
    frame.loc[:24, "x"] = frame.loc[20:69, "y"] = np.nan
    bins = frame.apply(pd.qcut, q=5, labels=False)
    bins = bins.dropna() if drop_missing else bins.fillna(-1)
    found = columns(frame, drop_missing=drop_missing)["x"]
    assert (found.bins, found.distinct) == (5, 600)
    assert found.adjusted_gain == pytest.approx(adjusted(bins.x, bins.y))
    assert found.information_gain > 7  # the plug-in estimate is still of the values themselves


def test_a_long_table_nears_the_true_information_in_any_order():
    x, noise = np.random.default_rng(2).normal(size=(2, 40_000))
    frame = pd.DataFrame({"x": x, "noise": noise[::-1], "y": x + noise})
    found = columns(frame)
    assert 0.45 < found["x"].adjusted_gain < 0.5
    assert found["noise"].adjusted_gain < 0.002
    assert columns(frame.sort_values("y")) == found


def test_numbers_as_they_are_written():
    x = np.random.default_rng(3).uniform(-3000, 3000, 200).round(2)
    frame = pd.DataFrame({"x": x, "y": x > 500})
    expected = columns(frame)["x"].adjusted_gain
    assert expected > 0.5
    for text in (
        frame.to_csv(sep=";", decimal=","),
        frame.to_csv(decimal=","),
        frame.to_csv(quoting=1),
        frame.assign(x=[f"${value:,.2f}" for value in x]).to_csv(),
        frame.assign(x=[f"{value:,.2f} €".replace(",", " ").replace("-", "−") for value in x]).to_csv(),
        frame.assign(x=[f"(${-value})" if value < 0 else f"${value}" for value in x]).to_csv(),
        frame.assign(x=[f"${value}".replace("$-", "-$") for value in x]).to_csv(),
        frame.to_json(),
    ):
        assert columns(text.encode())["x"].adjusted_gain == expected
    assert columns(frame.to_csv().encode() + b"200,?,True\n")["x"].bins == 4


def test_a_column_can_be_declared():
    frame = pd.DataFrame({"step": range(100), "text": [f"{at}.5" for at in range(100)], "code": [*range(20)] * 5})
    frame["y"] = frame.step > 49
    assert ["--numeric" in note for note in sc.measure_table(frame, "y").notes] == [True, True]
    assert [columns(frame)[name].bins for name in ("step", "text", "code")] == [None, None, 4]
    found = columns(frame, numeric=["step", "text"], categorical="code")
    assert [found[name].bins for name in ("step", "text", "code")] == [4, 4, None]
    assert found["step"].adjusted_gain == found["text"].adjusted_gain > 0.95
    with pytest.raises(sc.ArgumentError, match="'y' has no numbers"):
        columns(frame, numeric="y")


def test_the_command_shows_no_plug_in_gain_between_measurements():
    text = datasets.load_diabetes(as_frame=True).frame.to_csv(index=False)
    shown = CliRunner().invoke(shannoncode, ["table", "-", "--target", "target"], text).output
    assert "target, 5 bins" in shown
    assert "of the 2.32" in shown
    assert "Plug-in" not in shown


TYPED = {
    "version": ["3.1", "3.10", "NA", None],
    "zero": [-0.0, 0.0, math.nan, 1.5],
    "big": [2**62, 2**62 + 1, 2**62, 0],
    "money": [decimal.Decimal(text) for text in ("2.50", "2.5", "1.00", "1.01")],
    "tags": [["a, b"], ["a", "b"], ["a", "b"], None],
    "y": [True, False, True, False],
}


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda data: pa.table(data).to_reader()]
)
def test_tables_in_memory_keep_their_types(make):
    found = {name: (column.distinct, column.missing) for name, column in columns(make(TYPED)).items()}
    assert found == {"version": (3, 1), "zero": (2, 1), "big": (3, 0), "money": (3, 0), "tags": (2, 1), "y": (2, 0)}


def test_whatever_pandas_holds():
    frame = pd.DataFrame(
        {
            0: [1, "1", 1.0, None],
            "nullable": pd.array([2**62, 2**62 + 1, None, 0], "Int64"),
            "half": np.array([1, 2, 2, np.nan], "float16"),
            "cut": pd.cut([1, 2, 9, np.nan], 2),
            "when": pd.to_datetime([1, 2, 2, None], utc=True),
            "month": pd.period_range("2020-01", periods=4, freq="M"),
            "arrow": pd.array([1.5, None, 1.5, 2], "float64[pyarrow]"),
            "nothing": None,
        }
    ).set_axis([7, 7, 8, 9])
    found = columns(frame, 0)
    for name, values in frame.items():
        assert (found[str(name)].distinct, found[str(name)].missing) == (values.nunique(), values.isna().sum())
    assert columns(pd.DataFrame({"y": [np.ones(2), np.ones(2) + 1e-12]}))["y"].distinct == 2
    assert sc.measure_table(frame["half"]).rows == 4
    assert sc.measure_table(frame[:0], 0).rows == 0


@pytest.mark.parametrize("target", ["y", "z", None])
def test_a_long_file_counted_by_columns_gives_what_one_pass_does(tmp_path, monkeypatch, target):
    random, rows = np.random.default_rng(0), 3000
    y = random.integers(0, 3, rows)
    table = pd.DataFrame({"x": random.normal(y).round(2), "y": y, "z": random.normal(y), "w": y.astype(str)})
    table.loc[::7, ["x", "z", "w"]] = None
    paths, asked, seldom_repeat = [tmp_path / "table.csv", tmp_path / "table.parquet"], [], counting._seldom_repeat
    table.to_csv(paths[0], index=False)
    table.to_parquet(paths[1])
    expected = [sc.measure_table(path, target) for path in paths]
    for module in ("csv_files", "files"):
        monkeypatch.setattr(f"shannoncode.sources.tables.{module}.is_long", lambda *_: True)
    monkeypatch.setattr(counting, "_seldom_repeat", lambda *given: asked.append(seldom_repeat(*given)) or asked[-1])
    assert [sc.measure_table(path, target) for path in paths] == expected
    assert asked == [True, True]
