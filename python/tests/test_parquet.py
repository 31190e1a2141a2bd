"""The command line on Parquet, as pandas, Polars and DuckDB write and read it."""

import datetime
import gzip
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def test_every_writer_and_codec_gives_the_csv_files_model(cli, plots):
    plots.to_csv("plots.csv", index=False)
    for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4"):
        plots.to_parquet(f"pandas-{codec}.parquet", compression=codec)
        pl.from_pandas(plots).write_parquet(
            f"polars-{codec}.parquet", compression=codec.replace("none", "uncompressed")
        )
        for version in ("v1", "v2"):
            options = f"compression {codec.replace('none', 'uncompressed')}, parquet_version {version}"
            duckdb.sql(f"copy (from 'pandas-none.parquet') to 'duckdb-{version}-{codec}.parquet' ({options})")
    plots.to_parquet("groups.parquet", row_group_size=7, data_page_version="2.0", write_page_checksum=True)
    plots.to_parquet("old.parquet", use_deprecated_int96_timestamps=True, use_dictionary=False)
    plots.set_axis(range(900, 100, -10)).sample(frac=1, random_state=0).sort_index(ascending=False).to_parquet(
        "index.parquet"
    )
    Path("packed.parquet").write_bytes(gzip.compress(Path("old.parquet").read_bytes()))
    models = {}
    for file in sorted(Path().glob("*.*")):
        cli.run(f"train {file} --target crop --method linear -o run --overwrite")
        models[file.name] = cli.json(f"predict run {file}")
    assert len(models) == 29 and [name for name in models if models[name] != models["plots.csv"]] == []
    assert cli.json("predict run -", input=Path("old.parquet").read_bytes()) == models["plots.csv"]


def shown(cli, values):
    """The cells that a column is read as, which `predict` gives back as its ids."""
    pq.write_table(pa.table({"name": values, "x": range(len(values))}), "new.parquet")
    return cli.table("predict run new.parquet").id.tolist()


def test_each_type_is_read_as_its_value(cli):
    Path("data.csv").write_text("name,x,y\n" + "".join(f"n{i},{i * i % 7},{i}\n" for i in range(12)))
    cli.run("train data.csv --target y --id name --method linear -o run")
    moment = datetime.datetime(1969, 12, 31, 23, 59, 58, 250000, datetime.UTC)
    for values, kind, expected in [
        ([Decimal("-0.05"), Decimal("12.50"), None], pa.decimal128(5, 2), ["-0.05", "12.50", ""]),
        ([Decimal("1.234")], pa.decimal128(30, 3), ["1.2340"]),
        ([Decimal(-7)], pa.decimal256(60, 1), ["-7.0"]),
        ([2**64 - 1], pa.uint64(), [str(2**64 - 1)]),
        ([2**32 - 1], pa.uint32(), [str(2**32 - 1)]),
        ([0.1, float("nan")], pa.float32(), ["0.1", ""]),
        (np.array([0.5], "float16"), pa.float16(), ["0.5"]),
        ([moment.date()], pa.date32(), ["1969-12-31"]),
        *[([moment], pa.timestamp(unit, "Asia/Tokyo"), ["1969-12-31 23:59:58.250"]) for unit in ("ms", "us", "ns")],
        ([moment.time()], pa.time64("ns"), ["23:59:58.250"]),
        *[([datetime.timedelta(minutes=-2)], pa.duration(unit), ["-120"]) for unit in ("s", "ms", "us", "ns")],
        ([bytes(range(16))], pa.uuid(), ["00010203-0405-0607-0809-0a0b0c0d0e0f"]),
        (["é", None], pa.large_string(), ["é", ""]),
    ]:
        assert shown(cli, pa.array(values, kind)) == expected
    duckdb.sql("copy (select interval 36 hours as name, 1.5::decimal(4, 1) as x) to 'new.parquet'")
    assert cli.table("predict run new.parquet").id.tolist() == ["129600"]
    for unit in ("ms", "us", "ns"):
        nested = {"parts": [[{"a": 1, "b": 2}]], "kind": pl.Series(["a"], dtype=pl.Categorical), "x": [1]}
        name = pl.Series([datetime.timedelta(hours=36)], dtype=pl.Duration(unit))
        pl.DataFrame(nested | {"name": name}).write_parquet("new.parquet")
        assert cli.table("predict run new.parquet").id.tolist() == ["129600"]


def test_lists_are_read_as_in_json_lines(cli):
    rng = np.random.default_rng(0)
    rows = [{"e": rng.random(3).tolist(), "parts": [{"a": i % 5, "b": i % 3}], "y": i} for i in range(3000)]
    for i, value in enumerate([None, [], [None, 0.5], [0.25]], 5):
        rows[i]["e"] = value
    frame = pl.DataFrame(rows)
    frame.write_ndjson("data.jsonl")
    frame.write_parquet("polars.parquet", row_group_size=1100)
    pq.write_table(
        frame.to_arrow(), "arrow.parquet", data_page_size=300, write_batch_size=7, use_compliant_nested_type=False
    )
    duckdb.sql("copy (from 'polars.parquet') to 'duckdb.parquet'")
    cli.run("train polars.parquet --target y --keep-labels 40 --method linear -o run")
    expected = cli.json("predict run data.jsonl")
    assert all(cli.json(f"predict run {name}.parquet") == expected for name in ("polars", "arrow", "duckdb"))
    assert [it["name"] for it in cli.json("check duckdb.parquet")["columns"]] == [
        "e.0",
        "e.1",
        "e.2",
        "parts.0.a",
        "parts.0.b",
        "y",
    ]


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(100, 260, 2, name="plot"), pd.Index([f"P{i}" for i in range(80)], name="plot")]
)
def test_a_stored_index_is_no_input_but_can_name_the_rows(cli, plots, index):
    plots.set_axis(index).assign(photo=b"\xff", tags=[[[1]]] * 80).to_parquet("plots.parquet")
    notes = cli.run("train plots.parquet --target crop --method linear -o run").stderr.decode()
    assert '"plot": the frame\'s index' in notes and '"photo"' in notes and '"tags"' in notes
    cli.run("train plots.parquet --target crop --id plot --method linear -o named")
    assert cli.table("predict named plots.parquet").id.tolist() == list(map(str, index))
    assert "binary data" in cli.refusal("train plots.parquet --target photo -o other")


def test_written_files_open_everywhere_and_go_back_in(cli, plots):
    plots.to_parquet("plots.parquet")
    cli.run("train plots.parquet --target crop --method linear -o run")
    pd.concat([plots] * 700).to_parquet("many.parquet")
    cli.run("predict run many.parquet -o out.parquet")
    expected = cli.json("predict run many.parquet")
    assert pq.read_metadata("out.parquet").num_row_groups > 1
    assert pd.read_parquet("out.parquet").to_dict("records") == pl.read_parquet("out.parquet").to_dicts() == expected
    assert duckdb.sql("from 'out.parquet'").fetchall() == [tuple(row.values()) for row in expected]
    cli.run("suggest plots.parquet --target crop -n 3 -o next.parquet")
    picks = pd.read_parquet("next.parquet")
    picks.loc[:1, "label"] = [4.5, 6]
    picks.to_parquet("next.parquet")
    assert cli.json("check plots.parquet --target crop --labels next.parquet")["labeled"] == 42
    assert "labels that were filled in" in cli.refusal("suggest plots.parquet --target crop -o next.parquet")


def test_a_cut_or_damaged_file_gets_an_error_and_no_panic(cli, plots):
    plots.assign(e=[[1.0, 2.0], [3.0]] * 40).to_parquet("plots.parquet", compression=None, store_schema=False)
    whole, rng = Path("plots.parquet").read_bytes(), np.random.default_rng(0)
    for length in (5, 100, len(whole) // 2, len(whole) - 1):
        Path("bad.parquet").write_bytes(whole[:length])
        assert "cut short" in cli.refusal("check bad.parquet")
    for _ in range(200):
        changed = bytearray(whole)
        changed[rng.integers(4, len(whole))] = rng.integers(256)
        Path("bad.parquet").write_bytes(changed)
        done = cli.call("check bad.parquet")
        assert done.returncode in (0, 2) and b"panicked" not in done.stderr, done.stderr


def test_an_oversized_file_is_refused(cli):
    pq.write_table(pa.table({"x": pa.nulls(25_000_001)}), "long.parquet")
    assert "25000000 rows" in cli.refusal("train long.parquet --target x -o run")
    pq.write_table(pa.table({"x": [[0] * 100_001, []]}), "wide.parquet")
    assert "limit of 100000" in cli.refusal("check wide.parquet")
    pq.write_table(pa.table({"x": [[0] * 100_000] + [[]] * 50_000}), "ragged.parquet")
    assert "16 GiB" in cli.refusal("check ragged.parquet")
    pq.write_table(pa.table({"x": ["a" * (17 << 20)]}), "cell.parquet")
    assert "16 MiB" in cli.refusal("check cell.parquet")


def test_a_class_label_of_hugging_face_holds_classes(cli):
    table = pa.table({"x": np.linspace(0, 3, 30) ** 2, "grade": np.arange(30) // 10})
    notes = '{"info": {"features": {"grade": {"names": ["low", "fair", "high"], "_type": "ClassLabel"}}}}'
    pq.write_table(table, "plain.parquet")
    pq.write_table(table.replace_schema_metadata({"huggingface": notes}), "marked.parquet")
    tasks = [cli.json(f"check {name}.parquet --target grade")["task"] for name in ("plain", "marked")]
    assert tasks == ["regression", "classification"]


def test_a_folder_of_parts_is_one_table_with_the_columns_of_its_folders(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "y": rng.normal(size=60), "site": np.repeat(list("abc"), 20)})
    frame.to_parquet("parts.parquet", partition_cols=["site"], index=False)
    Path("parts.parquet/_SUCCESS").touch()
    frame.to_csv("whole.csv", index=False)
    assert cli.json("check parts.parquet --target y") == cli.json("check whole.csv --target y")


def test_the_last_possible_date_is_missing_and_ragged_or_sparse_vectors_are_refused_by_name(cli):
    dates = [datetime.date.max, *(datetime.date(2020, 1, day * 7 % 10 + 1) for day in range(9))]
    pq.write_table(pa.table({"until": dates, "y": np.arange(10.0)}), "dates.parquet")
    found = cli.json("check dates.parquet --target y")
    assert found["labeled"] == 10 and "9999-12-31" in str(found["warnings"])

    for longest in (20_000, 90_000):
        table = pa.table({"e": [[0.0] * longest] + [[1.0]] * 6000, "y": np.arange(6001.0) % 7})
        pq.write_table(table, "ragged.parquet", compression="zstd")
        assert '"e"' in cli.refusal("check ragged.parquet --target y")

    vectors = [{"type": 0, "size": 9, "indices": [i % 9], "values": [1.0 + i]} for i in range(20)]
    pq.write_table(pa.table({"features": vectors, "y": np.arange(20.0)}), "sparse.parquet")
    assert "sparse" in cli.refusal("check sparse.parquet --target y")


def test_labels_follow_their_rows_into_parquet_with_fewer_bits_and_a_new_index(cli, plots):
    rows = plots.drop(columns="crop").assign(depth=np.random.default_rng(1).normal(size=len(plots)))
    rows.to_csv("plots.csv")
    picks = cli.table("suggest plots.csv -n 20")
    picks.assign(label=picks.id.astype(int) + 0.5).to_parquet("picks.parquet")
    moved = rows.astype({"depth": "float32"}).sample(frac=1, random_state=0)
    moved.reset_index(drop=True).to_parquet("moved.parquet")
    found = cli.table("suggest moved.parquet --labels picks.parquet --with-labeled -n 1").dropna(subset="label")
    assert len(found) == 20
    assert list(moved.index[found.id.astype(int) - 1] + 1.5) == list(found.label.astype(float))
