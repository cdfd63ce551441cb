#!/usr/bin/env bash
# Installs what is missing of the named parts. Prints nothing when all is there.
#
#   compiler      a C toolchain, for SQLite and the other bundled libraries
#   desktop       WebKitGTK, the tray library and what else the window links
#   packaging     the tools that build a .deb
#   test-tools    a virtual display, WebDriver, a keychain, rustfmt, clippy and Python
#   ui            the npm packages
#   agents        the tests' MCP clients, LangGraph server, A2A SDKs and instrumented agents from npm
#   python        the tests' Python environments
#   peer          the Python environment of REQUIREMENTS: a program that the benchmark compares with, or a shipped table's source
#   python-path   installs nothing; prints the interpreter for REQUIREMENTS (default: tests/requirements.txt)
set -euo pipefail
cd "$(dirname "$0")/.."

say() { printf 'setup: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
has_library() { [[ $(PATH=$PATH:/sbin ldconfig -p) == *"$1"* ]]; }

missing=()

# need PACKAGE PROBE...: the package is wanted unless the probe succeeds.
need() {
  "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

install_missing() {
  [ ${#missing[@]} -gt 0 ] || return 0
  has apt-get || fail "install your system's equivalent of these Debian packages, then try again: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if [ "$(id -u)" != 0 ]; then
    has sudo || fail "run this as root, then try again: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "installing system packages: ${missing[*]}"
  # One unreachable third-party repository fails the update, yet the install may not need it.
  "${apt[@]}" update >&2 || say "could not refresh every package list; trying with the present ones"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
  missing=()
}

# LangGraph's server needs 3.11. Debian ships the venv module's pip apart from Python.
base_python() {
  local python
  for python in python3 python3.13 python3.12 python3.11; do
    if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

# Outside the clone and named after the requirements, so that clones share it and a change starts afresh.
venv_dir() {
  echo "${XDG_CACHE_HOME:-$HOME/.cache}/watchdesk-build/venv-$(cksum <"$1" | cut -d' ' -f1)"
}

setup_compiler() {
  has cargo || fail "Rust is needed: see https://rustup.rs"
  need build-essential has cc
  install_missing
}

need_node() {
  has npm || fail "Node.js 20.19 or newer is needed, with npm: see https://nodejs.org"
}

setup_desktop() {
  need_node
  [ "$(uname -s)" = Linux ] || return 0
  need pkg-config has pkg-config
  need libwebkit2gtk-4.1-dev pkg-config --exists webkit2gtk-4.1
  need libdbus-1-dev pkg-config --exists dbus-1
  need libayatana-appindicator3-1 has_library libayatana-appindicator3.so.1
  install_missing
}

setup_packaging() {
  need dpkg-dev has dpkg-shlibdeps
  install_missing
}

setup_test_tools() {
  need xvfb has Xvfb
  need webkit2gtk-driver has WebKitWebDriver
  need chromium has chromium
  need chromium-driver has chromedriver
  need dbus has dbus-run-session
  need gnome-keyring has gnome-keyring-daemon
  need libsecret-tools has secret-tool
  need desktop-file-utils has desktop-file-validate
  need libglib2.0-bin has gio
  need xdotool has xdotool
  need xclip has xclip
  need fonts-noto-color-emoji test -e /usr/share/fonts/truetype/noto/NotoColorEmoji.ttf
  need util-linux has nsenter
  need mount has mount
  need iproute2 env PATH="$PATH:/usr/sbin:/sbin" ip -V
  need curl has curl
  need openssl has openssl
  need python3-venv base_python
  install_missing
  if ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
    say "installing rustfmt and clippy"
    rustup component add rustfmt clippy
  fi
}

npm_packages() {
  local installed=$1/node_modules/.package-lock.json
  if [ ! -f "$installed" ] || [ "$1/package-lock.json" -nt "$installed" ]; then
    say "installing the npm packages into $1/node_modules"
    npm --prefix "$1" ci --no-audit --no-fund >&2
  fi
}

setup_ui() {
  need_node
  npm_packages ui
}

setup_agents() {
  local lock
  for lock in tests/agents/*/package-lock.json; do
    npm_packages "$(dirname "$lock")"
  done
}

make_venv() (
  venv=$(venv_dir "$1")
  mkdir -p "$(dirname "$venv")"
  # Two clones may set up at once.
  exec 9>"$venv.lock"
  if has flock; then flock 9; fi
  if [ -f "$venv/complete" ] && [ -x "$venv/bin/python" ]; then exit 0; fi
  python=$(base_python) || fail "the tests need Python 3.11 or newer (on Ubuntu 22.04: apt-get install python3.11-venv)"
  say "installing the tests' Python packages into $venv"
  "$python" -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1" >&2
  touch "$venv/complete"
)

# The two generations of the A2A SDK cannot share an environment, nor can Google's ADK and LangGraph's server.
setup_python() {
  local requirements
  for requirements in tests/requirements.txt tests/agents/*/requirements*.txt; do
    make_venv "$requirements"
  done
}

for part in "$@"; do
  case $part in
    compiler | desktop | packaging | test-tools | ui | agents | python) "setup_${part/-/_}" ;;
    peer) make_venv "$REQUIREMENTS" ;;
    python-path) echo "$(venv_dir "${REQUIREMENTS:-tests/requirements.txt}")/bin/python" ;;
    *) fail "unknown part: $part" ;;
  esac
done
