# shellcheck shell=sh
# ./build.sh lint: formatters, linters and type checks. Recorded samples and the deliberately odd
# programs behind them stay exactly as they were compiled, so they are left out.

install_packages "$BUILD_PACKAGES git libcmocka-dev clang-format clang-tidy shellcheck flake8 mypy"
install_node_packages
build build all -DHOTARC_TESTS=ON -DHOTARC_WERROR=ON

sources() {
    git ls-files --cached --others --exclude-standard -- "$@" ':!tests/data' ':!tests/cases'
}

echo "clang-format" && sources '*.c' '*.h' | xargs clang-format --dry-run -Werror
echo "shellcheck" && sources '*.sh' .ci/run | xargs shellcheck -x
echo "flake8" && sources '*.py' | xargs /usr/bin/flake8
echo "mypy" && sources '*.py' ':!tests' | xargs /usr/bin/mypy --strict
echo "eslint" && npx eslint .
echo "tsc" && npx tsc -p web
echo "clang-tidy" && sources 'src/*.c' 'tests/*/test_*.c' 'tests/fuzz/*.c' |
    xargs -n 8 -P "$(nproc)" clang-tidy --quiet -p build 2>build/clang-tidy.log
