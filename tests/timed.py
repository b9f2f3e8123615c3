"""Made-up recordings with times and threads."""

import gzip
from collections import Counter

from interchange import Frame, Function, Sample, encode, field, varint

METRICS = [("samples", "count"), ("wait", "nanoseconds"), ("wall", "nanoseconds"),
           ("cpu", "nanoseconds")]
WAIT, CPU = 1, 3


def write_timed(path, events, length):
    """Events are (time, thread, stack from its root, CPU or WAIT, weight), in nanoseconds."""
    events = sorted(events)
    rows, counts, sums = {}, Counter(), Counter()
    for _, thread, stack, metric, weight in events:
        row = rows.setdefault((thread, stack), len(rows))
        counts[row] += metric == CPU
        sums[row, metric] += weight
    samples = [Sample(tuple((Frame(Function(name, "prog", "a.c", 1), 1 + depth),)
                            for depth, name in enumerate(stack))[::-1],
                      [("thread", f"worker-{thread}"), ("tid", str(1000 + thread))],
                      (counts[row], sums[row, WAIT], sums[row, WAIT] + sums[row, CPU],
                       sums[row, CPU]))
               for (thread, stack), row in rows.items()]
    times = [0] + [event[0] for event in events]
    columns = [[later - earlier for earlier, later in zip(times, times[1:])],
               [rows[thread, stack] for _, thread, stack, _, _ in events],
               [2 * metric + (metric == WAIT) for _, _, _, metric, _ in events],
               [event[4] for event in events]]
    timeline = field(1, length) + b"".join(field(number, b"".join(map(varint, column)))
                                           for number, column in enumerate(columns, 3))
    path.write_bytes(gzip.compress(encode(samples, METRICS) + field(1001, timeline), 1))
    return path
