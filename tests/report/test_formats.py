import csv
import math
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_sim.report.blocks import Page, Table
from sensor_sim.report.charts import Axis, BarChart, Bars, Plot, Series
from sensor_sim.report.columns import parts
from sensor_sim.report.interactive import plotly_figure
from sensor_sim.report.local_paths import without_folders
from sensor_sim.report.printed import draw
from sensor_sim.scenario.units import parse_quantity
from sensor_sim.spreadsheet import read_csv, write_csv
from sensor_sim.wording import duration, listed, percent, quantity, score, typed_setting


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (quantity(0.0041, "W"), "4.1 mW"),
        (quantity(0.99996, "W"), "1 W"),
        (quantity(2e-11, "J", signed=True), "+20 pJ"),
        (quantity(-1234e3, "B/s"), "-1.23 MB/s"),
        (quantity(0, "W", signed=True), "0 W"),
        (quantity(-0.0, "W", signed=True), "0 W"),
        (quantity(math.nan, "W"), "n/a"),
        (percent(0.3), "30%"),
        (percent(1), "100%"),
        (percent(0), "0%"),
        (percent(0.99996), "99.996%"),
        (percent(-0.00002, signed=True), "-0.002%"),
        (score(None), "n/a"),
        (score(0.5, None, None), "0.500"),
        (score(-0.02, -0.05, 0.01, signed=True), "-0.020 (-0.050 to +0.010)"),
        (listed(["a"]), "a"),
        (listed(["a", "b", "c"]), "a, b and c"),
        (duration(3 * 86400), "3.0 days"),
        (typed_setting("2e-11", "J"), "20 pJ"),
        (typed_setting(0.3, "%"), "30%"),
        (typed_setting(True, ""), "true"),
        (typed_setting(math.nan, "J"), "default"),
    ],
)
def test_numbers_read_as_an_engineer_writes_them(written, expected):
    assert written == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(1e-18, 1e14))
def test_a_quantity_parses_back_to_three_digits(watts):
    assert parse_quantity(quantity(watts, "W"), "W") == pytest.approx(watts, rel=5e-3, abs=0)


def test_text_in_a_csv_never_starts_a_formula_and_reads_back(tmp_path):
    names = ["=1+1", "+cmd", "-x", "@SUM(A1)", " =1", "-3", "NA", "007", "a\r=b", "'quoted"]
    table = pd.DataFrame({"=name": names, "clip": "007", "change": -1.5})
    write_csv(table, tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "'=name"
    assert [row[0] for row in rows] == [f"'{name}" for name in names[:5]] + names[5:]
    assert {row[2] for row in rows} == {"-1.5"}
    assert read_csv(tmp_path / "table.csv", ["clip"]).to_dict("list") == table.to_dict("list")


def test_a_plot_scales_its_values_and_intervals_with_its_axis():
    series = Series("<b>a</b>", [0.1, 0.5], [0.002, None], low=[0.0015, None], high=[0.003, None])
    figure = plotly_figure(Plot("p", "", "", Axis("Budget", "%"), Axis("Power", "W"), [series]))
    [trace] = figure["data"]
    assert figure["layout"]["yaxis"]["title"]["text"] == "Power (mW)"
    assert (trace["x"], trace["y"]) == ([10, 50], [2, None])
    assert (trace["error_y"]["arrayminus"], trace["error_y"]["array"]) == ([0.5, None], [1, None])
    assert "<" not in trace["name"]


def test_bars_start_where_they_are_told_to():
    chart = BarChart("b", "", "", Axis("Time", "s"), [Bars("a", ["x", "y"], [0.003, 0.004], [0.001, 0.003])])
    [trace] = plotly_figure(chart)["data"]
    assert (trace["y"], trace["base"], trace["x"]) == ([0, 1], [1, 3], [2, 1])


def test_a_printed_log_axis_writes_its_ticks_in_full():
    chart = Plot("p", "", "", Axis("x", "W", log=True), Axis("y"), [Series("a", [0.004, 0.3], [0, 1])])
    labels = re.findall(r"<!-- (\S+) -->", draw(chart, "svg").decode())
    assert labels[:6] == ["5", "10", "20", "50", "100", "200"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/jo/My Clips/door 1.mp4", "door 1.mp4"),
        ("C:\\Users\\jo\\net.py:Net with hold fill", "net.py:Net with hold fill"),
        ('{"weights": "/home/jo b/w.safetensors"}', '{"weights": "w.safetensors"}'),
        ("/data/a.mp4 has 30 frames/s; see ~/notes/b.txt", "a.mp4 has 30 frames/s; see b.txt"),
        ("path /home/jo/day/gt.txt or /home/jo/night/gt.txt", "path day/gt.txt or night/gt.txt"),
        *((text, text) for text in ["https://example.org/a/b", "facebook/detr", "5 MB/s / 2 lanes/port"]),
    ],
)
def test_a_page_names_files_without_their_folders(text, shown):
    assert without_folders(Page(text, [], [])).title == shown


def test_a_wide_table_is_split_and_each_part_names_its_rows():
    row = ["a design", *(f"{column:018}" for column in range(10))]
    first, second = parts(Table(["Design", *"abcdefghij"], [row]))
    assert first.rows[0][0] == second.rows[0][0] == "a design"
    assert [*first.rows[0], *second.rows[0][1:]] == row
    assert [*first.header[1:], *second.header[1:]] == [*"abcdefghij"]


def test_a_printed_figure_takes_any_name_and_repeats_exactly():
    series = [Series(name, [1, 1000], [0.1, 0.2]) for name in ("$a^$ <b>--", "_hidden")]
    chart = Plot("p", "", "", Axis("x", log=True), Axis("y"), series)
    svg = draw(chart, "svg")
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert b"_hidden" in svg
    assert b"mathdefault" not in svg
    assert svg == draw(chart, "svg")
