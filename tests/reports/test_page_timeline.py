"""The HTML report's timeline and flame chart."""

import pytest

from pages import ROW_HEIGHT, box_at, go_to, html, point, shown, state_of, table
from support import DATA, compile_program, hotarc, top
from timed import CPU, WAIT, write_timed

MS = 10 ** 6
STALL_COLOR = [185, 211, 238]


def work(thread, stack, begin, end, period=10 * MS):
    return [(time, thread, stack, CPU, period) for time in range(begin, end, period)]


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    """Thread 0 starts up, serves, and stalls from 1.2 to 1.4 s. Thread 1 flushes for a while."""
    folder = tmp_path_factory.mktemp("stalled")
    events = [*work(0, ("main", "start_up"), 0, 500 * MS),
              *work(0, ("main", "serve"), 500 * MS, 1200 * MS),
              (1200 * MS, 0, ("main", "serve", "lock_journal"), WAIT, 200 * MS),
              *work(0, ("main", "serve"), 1400 * MS, 2000 * MS),
              *work(1, ("run", "flush"), 1600 * MS, 1900 * MS)]
    profile = write_timed(folder / "run.pb.gz", events, 2000 * MS)
    return profile, html(folder, profile)


def waiting_pixels(page, track, y=1):
    """Where a reader sees waiting in a track, in the window."""
    return page("evaluate", f"""(() => {{
        const canvas = document.querySelectorAll(".track canvas")[{track}];
        const {{data}} = canvas.getContext("2d").getImageData(0, {y}, canvas.width, 1);
        return [...Array(canvas.width).keys()]
            .filter(x => String(data.slice(4 * x, 4 * x + 3)) === String({STALL_COLOR}))
            .map(x => x + canvas.getBoundingClientRect().x);
    }})()""")


def drag(page, left, right, track=0):
    y = page.each(".track", "e.getBoundingClientRect().y")[track] + 9
    page("mouse.move", round(left), y)
    page("mouse.down")
    page("mouse.move", round((left + right) / 2), y)
    page("mouse.move", round(right), y)
    page("mouse.up")


def range_of(page):
    return [float(end) if end else None for end in state_of(page)["time"].split("..")]


def test_dragging_over_a_stall_finds_it(page, stalled):
    profile, path = stalled
    page.open(path)
    assert page.texts(".track .name") == ["worker-0 (1000)", "worker-1 (1001)"]
    stall = waiting_pixels(page, 0)
    drag(page, stall[0], stall[-1])
    assert range_of(page) == pytest.approx([1.2, 1.4], abs=0.005)
    page("click", "#waited button")
    assert table(page)[0][0] == page.text("#summary .name") == box_at(page, 3, 0.5)[0]
    expected = top(profile, "--metric", "wait", "--time", state_of(page)["time"]).column()
    assert expected == {"lock_journal": shown(table(page)[0][1])}

    link = page("evaluate", "location.hash.slice(1)")
    page.open(path, link)
    assert table(page)[0][0] == "lock_journal"
    assert page.bounds("#selection")["x"] == pytest.approx(stall[0], abs=3)
    page("click", "#range")
    assert state_of(page) == {"metric": "wait"}


STALLING = """#include <unistd.h>
#include "burn.h"
NOINLINE void serve(void) { BURN(0.1); }
NOINLINE void sync_journal(void) { usleep(200000); }
int main(void) { serve(); sync_journal(); serve(); }
"""


def test_dragging_finds_the_stall_of_a_real_run(page, tmp_path):
    profile = tmp_path / "run.pb.gz"
    hotarc("record", "-o", profile, "--", compile_program(tmp_path, STALLING))
    page.open(html(tmp_path, profile))
    runs = [[]]
    for x in waiting_pixels(page, 0):
        runs += [[]] if runs[-1] and x > runs[-1][-1] + 3 else []
        runs[-1].append(x)
    stall = max(runs, key=len)
    drag(page, stall[0] + 1, stall[-1] - 1)
    page("click", "#waited button")
    waits = top(profile, "--metric", "wait", "--time", state_of(page)["time"]).column("total")
    totals = {name: shown(total) for name, _, total in table(page)}
    assert waits == totals and waits["sync_journal"] > 0.1 and "serve" not in waits


def test_a_click_selects_a_thread(page, stalled):
    page.open(stalled[1], width=900, height=600)
    name = page.each(".track .name", "e.getBoundingClientRect().toJSON()")[1]
    page("mouse.click", name["x"] + 20, name["y"] + 5)
    assert state_of(page) == {"label": "tid=1001"}
    assert table(page) == [["flush", "300 ms", "300 ms"], ["run", "0", "300 ms"]]
    assert "30 samples" in page.text("#facts")
    assert page.each(".track .name", "e.getBoundingClientRect().y")[1] == name["y"]
    assert page.texts(".track[aria-selected=true]") == ["worker-1 (1001)"]
    page("mouse.click", name["x"] + 20, name["y"] + 5)
    assert not state_of(page)


def test_the_timeline_works_by_keyboard(page, stalled):
    page.open(stalled[1])
    for key in "r", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown":
        page("keyboard.press", key)
    assert state_of(page) == {"time": "0.2..0.4", "label": "tid=1000"}
    assert table(page)[0] == ["start_up", "200 ms", "200 ms"]
    page("keyboard.press", "+")
    page("keyboard.press", "Enter")
    assert state_of(page)["span"] == state_of(page)["time"] == "0.25..0.35"
    page("keyboard.press", "Escape")
    assert state_of(page) == {"label": "tid=1000"}


def test_the_flame_chart_is_in_order_of_time(page, stalled):
    page.open(stalled[1], "view=chart&metric=wall")
    assert [box_at(page, 2, share) for share in (0.1, 0.9)] == [
        ("start_up", "~500 ms"), ("serve", "~1.50 s")]
    assert box_at(page, 3, 0.65) == ("lock_journal", "~200 ms")
    page("mouse.dblclick", *point(page, 3, 0.65))
    assert range_of(page) == [1.2, 1.4] and table(page)[0][0] == "lock_journal"
    page("keyboard.press", "-")
    assert range_of(page) == [1.1, 1.5]
    x, y = map(round, point(page, 1, 0.5))
    page("mouse.move", x, y)
    page("mouse.down")
    page("mouse.move", x + round(page.bounds(".flame canvas")["width"] / 4), y)
    page("mouse.up")
    assert range_of(page) == pytest.approx([1.0, 1.4], abs=0.002)
    page("mouse.wheel", 0, -120)
    page("waitForFunction", "!/time=1\\.\\./.test(location.hash)")
    assert 1.0 < range_of(page)[0] < range_of(page)[1] < 1.4
    go_to(page, view="chart", label="tid=1001")
    assert box_at(page, 2, 0.9) == ("flush", "~300 ms")


def test_the_flame_chart_opens_where_stacks_differ_and_spans_queueing(page, tmp_path):
    outer = tuple(f"outer{n}" for n in range(40))
    events = [*work(0, (*outer, "first"), 0, 200 * MS),
              *work(0, (*outer, "first"), 300 * MS, 500 * MS),
              (500 * MS, 0, (*outer, "second"), WAIT, 500 * MS)]
    profile = write_timed(tmp_path / "run.pb.gz", events, 1000 * MS)
    page.open(html(tmp_path, profile), "view=chart&metric=wall", width=1280, height=800)
    lowest = page.bounds(".flame canvas")["height"] / ROW_HEIGHT - 1
    assert [box_at(page, lowest, share) for share in (0.25, 0.75)] == [
        ("first", "~500 ms"), ("second", "~500 ms")]
    assert page.texts(".flame .axis span")[:2] == ["0.0 s", "0.1 s"]
    assert page.bounds(".flame .axis")["y"] == page.bounds(".flame")["y"]


def test_a_stall_shows_in_a_thread_that_is_always_busy(page, tmp_path):
    stall = 2345000 * MS
    events = [*work(0, ("main", "serve"), 0, 3600000 * MS, 1000 * MS),
              (stall, 0, ("main", "lock_journal"), WAIT, 200 * MS)]
    page.open(html(tmp_path, write_timed(tmp_path / "hour.pb.gz", events, 3600000 * MS)))
    axis = page.bounds("#axis")
    assert waiting_pixels(page, 0, y=6)[0] == pytest.approx(
        axis["x"] + axis["width"] * 2345 / 3600, abs=2)


def test_a_stall_is_found_in_an_hour_of_a_thousand_threads(page, tmp_path):
    hour, stall = 3600000 * MS, 2345600 * MS
    events = [*work(0, ("main", "serve"), 0, stall, 400 * MS),
              (stall, 0, ("main", "lock_journal"), WAIT, 200 * MS),
              *work(0, ("main", "serve"), stall + 200 * MS, hour - 400 * MS, 400 * MS),
              *((thread * 3000 * MS, thread, ("run", "task"), CPU, (2000 - thread) * MS)
                for thread in range(1, 1000))]
    page.open(html(tmp_path, write_timed(tmp_path / "hour.pb.gz", events, hour)), "metric=wall")
    assert page.texts(".track .name")[:2] == ["all 1,000 threads", "worker-0 (1000)"]
    assert len(page.texts(".track")) < 20
    for _ in range(2):
        seen = waiting_pixels(page, 1)
        drag(page, seen[0] - 3, seen[-1] + 3, 1)
        page("click", "#span")
    assert range_of(page) == pytest.approx([2345.6, 2345.8], abs=0.1)
    assert ["lock_journal", "200 ms", "200 ms"] in table(page)
    go_to(page, label="tid=1999")
    page.settle()
    assert page.texts(".track[aria-selected=true]") == ["worker-999 (1999)"]


def test_a_profile_without_times_has_no_timeline(page, tmp_path):
    page.open(html(tmp_path, DATA / "gperftools" / "cpu.prof"), "time=1..2&view=chart")
    assert page.each("#timeline", "e.hidden") == [True] and not page.texts("#range")
    assert page.texts("#tabs [aria-selected=true]") == ["Flame graph"]
