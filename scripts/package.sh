# shellcheck shell=sh
# ./build.sh package: a Debian package in build/package.

install_packages "$BUILD_PACKAGES dpkg-dev file"
build build/package all -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=/usr \
    -DHOTARC_ZSH_DIR=zsh/vendor-completions
(cd build/package && cpack >cpack.log)
ls build/package/*.deb
