# shellcheck shell=sh
# ./build.sh aarch64 [PYTEST ARGUMENTS]: cross-builds, and runs the light tests under qemu.

install_packages "$TEST_PACKAGES $BUILD_PACKAGES gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
work=$PWD/build/aarch64
sysroot=$work/sysroot

arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$work/apt" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt" "$@"
}

if [ ! -d "$sysroot" ]; then
    mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
    arm_apt update
    # shellcheck disable=SC2086
    arm_apt install -y --download-only --no-install-recommends $LIBRARY_PACKAGES libcmocka-dev
    for package in "$work"/apt/archives/*.deb; do
        dpkg -x "$package" "$sysroot"
    done
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
fi

export PKG_CONFIG_SYSROOT_DIR="$sysroot" QEMU_LD_PREFIX="$sysroot"
export PKG_CONFIG_LIBDIR="$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig"
build "$work" all -DHOTARC_TESTS=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
(cd "$work" && ctest --output-on-failure)

mkdir -p "$work/emulated"
# shellcheck disable=SC2016
printf '#!/bin/sh\nexec %s -L "%s" -0 "$0" "%s" "$@"\n' \
    "$(command -v qemu-aarch64)" "$sysroot" "$work/hotarc" >"$work/emulated/hotarc"
chmod +x "$work/emulated/hotarc"
# These record, limit hotarc's time, or need it to be the real program in its build folder.
HOTARC_TESTS=emulated HOTARC="$work/emulated/hotarc" "$PYTHON" -m pytest --ignore tests/record \
    --ignore tests/cli/test_install.py -k "not (recordings_of_two_builds or slow_front_end or \
    expands_hugely or optional_library or what_fuzzing_found)" "$@"
