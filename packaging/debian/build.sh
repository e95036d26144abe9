#!/usr/bin/env bash
# Builds the Debian package for this machine's release and processor, and prints its path.
# Usage: build.sh [BINARY [FOLDER]]. By default it compiles the binary, and writes to target/debian.
set -euo pipefail
umask 022
here="$(cd "$(dirname "$0")" && pwd)"
checkout="$here/../.."
target="${CARGO_TARGET_DIR:-$checkout/target}"
binary="$(realpath -m "${1:-$target/release/spinslip}")"
folder="$(realpath -m "${2:-$target/debian}")"

if ! command -v dpkg-shlibdeps >/dev/null; then
  echo "dpkg-shlibdeps is missing; run: sudo apt install build-essential" >&2
  exit 1
fi
[ $# -gt 0 ] || cargo build --release --locked --manifest-path "$checkout/Cargo.toml" --target-dir "$target"

# With the commit's time in the version, apt takes a later build of the same release for an upgrade.
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git -C "$checkout" log -1 --format=%ct 2>/dev/null || date +%s)}"
release="$("$binary" --version)"
version="${release#spinslip }+$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S)"
architecture="$(dpkg --print-architecture)"

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
tree="$work/debian/spinslip"

install -D "$binary" "$tree/usr/libexec/spinslip/spinslip"
strip "$tree/usr/libexec/spinslip/spinslip"
install -D "$here/wrapper.sh" "$tree/usr/bin/spinslip"
install -D -m 0644 "$here/spinslip.service" "$tree/usr/lib/systemd/system/spinslip.service"
install -D -m 0600 "$here/spinslip.conf" "$tree/etc/spinslip.conf"
install -D -m 0644 "$here/apt.conf" "$tree/etc/apt/apt.conf.d/50spinslip"
install -D -m 0644 "$checkout/docs/installing.md" "$tree/usr/share/doc/spinslip/installing.md"
"$binary" completions bash | install -D -m 0644 /dev/stdin "$tree/usr/share/bash-completion/completions/spinslip"

cp "$here/control" "$work/debian"
cat >"$work/debian/changelog" <<END
spinslip ($version) unstable; urgency=medium

  * Built from spinslip's source, whose commits list the changes.

 -- $(sed -n 's/^Maintainer: //p' "$here/control")  $(date -u -R -d "@$SOURCE_DATE_EPOCH")
END
gzip -9n <"$work/debian/changelog" >"$tree/usr/share/doc/spinslip/changelog.gz"

for script in postinst prerm postrm; do
  install -D "$here/$script.sh" "$tree/DEBIAN/$script"
done
(cd "$tree" && find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles)
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
(cd "$work" && dpkg-shlibdeps "$tree/usr/libexec/spinslip/spinslip" && dpkg-gencontrol -P"$tree")

package="$folder/spinslip_${version}_$architecture.deb"
mkdir -p "$folder"
dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "$package"
