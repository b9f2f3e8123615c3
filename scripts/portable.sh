# shellcheck shell=sh
# ./build.sh portable: one file that needs only the C library, and the notices of what is in it.

install_packages "$BUILD_PACKAGES libbz2-dev"
build build/portable hotarc -DCMAKE_BUILD_TYPE=Release -DHOTARC_PORTABLE=ON -DCMAKE_EXE_LINKER_FLAGS=-s
{
    cat LICENSE packaging/portable-notice
    for package in libdw-dev libiberty-dev libdeflate-dev zlib1g-dev libzstd-dev liblzma-dev \
        libpcre2-dev libyajl-dev libbz2-dev; do
        printf '\n======== %s\n\n' "$package"
        cat "/usr/share/doc/$package/copyright" || echo "Add this library's licence here."
    done
    for licence in LGPL-2 LGPL-3 GPL-2 GPL-3; do
        printf '\n======== %s\n\n' "$licence"
        cat "/usr/share/common-licenses/$licence" || echo "Add this licence here."
    done
} >build/portable/NOTICES
ls -l build/portable/hotarc build/portable/NOTICES
