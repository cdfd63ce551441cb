#!/usr/bin/env bash
# Usage: deb.sh PROGRAMS OUT [server]. Packs the built programs in the folder PROGRAMS, and prints the package's path.
# The desktop's package has both programs. The server's has `watchdesk` and a systemd unit.
set -euo pipefail
umask 022
programs=$(realpath "$1")
out=$(realpath -m "$2")
name=watchdesk${3:+-$3}
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/$name
share=$root/usr/share
version=$("$programs/watchdesk" --version | cut -d' ' -f2)
put() { install -D -m 644 "$1" "$share/$2"; }

desktop() {
  install -D -s -t "$root/usr/bin" "$programs/watchdesk-desktop"
  put packaging/watchdesk.desktop applications/watchdesk.desktop
  put icons/watchdesk.svg icons/hicolor/scalable/apps/watchdesk.svg
  for size in 32x32 128x128; do put "icons/$size.png" "icons/hicolor/$size/apps/watchdesk.png"; done

  put packaging/watchdesk-desktop.1 man/man1/watchdesk-desktop.1
  "$programs/watchdesk" man-pages "$share/man/man1"
  gzip -9n "$share"/man/man1/*
  "$programs/watchdesk" completions bash | put /dev/stdin bash-completion/completions/watchdesk
  "$programs/watchdesk" completions zsh | put /dev/stdin zsh/vendor-completions/_watchdesk
  "$programs/watchdesk" completions fish | put /dev/stdin fish/vendor_completions.d/watchdesk.fish

  fields="Recommends: libayatana-appindicator3-1, ca-certificates, fonts-noto-color-emoji, xdg-utils
Description: desktop console for people who operate AI agents"
}

server() {
  install -D -t "$root/usr/sbin" packaging/server/watchdesk-server
  install -D -m 644 -t "$root/usr/lib/systemd/system" packaging/server/watchdesk.service
  install -D -m 600 packaging/server/options "$root/etc/default/watchdesk"
  install -D -t "$root/DEBIAN" packaging/server/{preinst,postinst,prerm,postrm}
  echo /etc/default/watchdesk >"$root/DEBIAN/conffiles"

  depends=", passwd"
  # Beside the desktop's package, its program is the command line of both, and must read the same databases.
  fields="Recommends: ca-certificates
Breaks: watchdesk (<< $version), watchdesk (>> $version)
Description: shared console for teams who operate AI agents, served to browsers"
}

depends=
install -D -s -t "$root/usr/bin" "$programs/watchdesk"
case $name in
  watchdesk) desktop ;;
  watchdesk-server) server ;;
  *) echo "deb.sh: no package is called $name" >&2 && exit 2 ;;
esac

# As they lie in the checkout, so that the links between them hold.
find README.md CHANGELOG.md CONTRIBUTING.md NOTICES.md docs examples mappings -type f -not -name '*.pyc' | while read -r file; do
  put "$file" "doc/$name/$file"
done

# dpkg-shlibdeps insists on this file, and reads nothing from it.
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "debian/$name"/usr/bin/*)
architecture=$(dpkg --print-architecture)
install -D -m 644 /dev/stdin "$root/DEBIAN/control" <<EOF
Package: $name
Version: $version
Architecture: $architecture
Maintainer: The Watchdesk project <watchdesk@localhost>
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${libraries#shlibs:Depends=}$depends
$fields
 Keeps a masked, offline copy of agents' executions, shows why a run failed,
 and sends back answers and approvals at most once.
EOF

mkdir -p "$out"
package=$out/${name}_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >&2
echo "$package"
