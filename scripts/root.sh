# shellcheck shell=sh
# ./build.sh root NAME [COMMAND]: runs the README's two commands, or another, in a bare Debian that
# is made for the purpose, from the mirror that apt uses here.

suite=${1:?name a release of Debian, such as trixie}
install_packages "debootstrap debian-archive-keyring git"
mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1
}
[ -n "$(mirror)" ] || apt-get update -qq

root=$(mktemp -d "${TMPDIR:-/var/tmp}/hotarc-root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
echo "build.sh: making a bare $suite"
if ! debootstrap --variant=minbase "$suite" "$root" "$(mirror)" >"$root/debootstrap.log" 2>&1; then
    cat "$root/debootstrap.log" >&2
    exit 1
fi
# The mirror may need this machine's settings, such as a proxy.
apt-config dump | grep -E '^Acquire::(https?::|Check-)' >"$root/etc/apt/apt.conf.d/90mirror" || true
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
mkdir "$root/hotarc"
git ls-files -z --cached --others --exclude-standard |
    tar --null --ignore-failed-read -T - -c | tar -x -C "$root/hotarc"

# The mounts and the processes end with the namespaces.
# shellcheck disable=SC2016
unshare --mount --pid --fork sh -ec '
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount --rbind /sys "$1/sys"
    mount --rbind /dev "$1/dev"
    chroot "$1" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root sh -ec "cd /hotarc; $2"
' sh "$root" "${2:-./build.sh demo; ./build.sh test}"
