#!/bin/sh
# Records the files of this folder again. bpftrace needs root.
set -e
cd "$(dirname "$0")"
samply import --save-only -o samply.json ../interchange/perf.data

gcc -pg -o calls calls.c -pthread
uftrace record ./calls
uftrace dump --chrome > uftrace.json
uftrace report > expected/uftrace.report.txt

gcc -fno-omit-frame-pointer -o calls calls.c -pthread
bpftrace -c './calls 1 2' -e '
uprobe:./calls:leaf /pid == cpid/ {
    @[ustack, comm] = count(); @loops[tid, kstack, ustack] = sum(arg0); @perf[ustack(perf)] = count();
    @sizes[ustack(2)] = hist(arg0); @stats[ustack(2)] = stats(arg0); @threads[comm] = count();
}
uprobe:./calls:linger /pid == cpid/ {
    print(@); print(@loops); print(@perf); print(@sizes); print(@stats); print(@threads);
    clear(@); clear(@loops); clear(@perf); clear(@sizes); clear(@stats); clear(@threads);
}' > bpftrace.txt
rm -rf calls uftrace.data gmon.out
