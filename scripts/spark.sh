# shellcheck shell=sh
# ./build.sh spark: runs examples/spark in local mode and compares it with one `hotarc merge`.

install_packages "$BUILD_PACKAGES python3-pytest python3-pytest-xdist"
build build hotarc

spark="${XDG_CACHE_HOME:-$HOME/.cache}/hotarc/spark"
if [ ! -x "$spark/bin/spark-submit" ] && command -v micromamba >/dev/null; then
    echo "build.sh: installing pyspark and a JDK in $spark"
    micromamba create -q -y -p "$spark" -c conda-forge pyspark openjdk=17 >/dev/null
fi
if [ -x "$spark/bin/spark-submit" ]; then
    export PATH="$spark/bin:$PATH" JAVA_HOME="$spark/lib/jvm" PYSPARK_PYTHON="$spark/bin/python"
elif ! command -v spark-submit >/dev/null; then
    echo "build.sh: this needs spark-submit on PATH, or micromamba to install it" >&2
    exit 1
fi

/usr/bin/python3 -m pytest -n0 tests/spark_job.py "$@"
