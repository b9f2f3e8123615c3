#!/bin/sh
# RIGHT: under `hotarc record -q`, ./prog prints "0 signals, 0 interrupted calls, 0 short writes", exits with 0 and has an empty standard error; `sort big.txt | wc -l` prints 1000000.
set -e
cd "$(dirname "$0")"
gcc -O1 -g -I../lib -o prog prog.c -pthread
