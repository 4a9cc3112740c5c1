"""The app's arithmetic: column widths and plots."""

import random

import pytest

from prepablate_tui.app.widgets.columns import PaneColumn, fit
from prepablate_tui.app.widgets.plot import MARGIN, Canvas, Chart, Series


@pytest.mark.parametrize("seed", range(3))
def test_columns_overflow_only_if_those_that_must_stay_do(seed):
    draw = random.Random(seed)
    for _ in range(300):
        columns = [
            PaneColumn("", str, spare=draw.randrange(3), elastic=draw.random() < 0.3)
            for _ in range(draw.randint(1, 9))
        ]
        room = draw.randint(10, 160)
        widths = fit(columns, [draw.randint(1, 60) for _ in columns], room)
        needed = {index for index, column in enumerate(columns) if not column.spare}
        assert needed <= widths.keys()
        assert sum(widths.values()) <= room or widths.keys() == needed


def test_a_plot_puts_points_and_the_reference_where_they_belong():
    chart = Chart(3, 1, [Series("", [(3, 0.9), (1, 0.5)], "")], reference=0.7)
    *lines, axis = [line.plain for line in Canvas(chart, 20, 5).lines()]
    assert (lines[0][:5], lines[-1][:5], axis.split()) == ("0.900", "0.500", ["3", "2", "1"])
    assert lines[0][MARGIN] != " " != lines[-1][-1]
    assert lines[0][-1] == " " == lines[-1][MARGIN]
    assert ["╌" in line for line in lines] == [False, False, True, False, False]
