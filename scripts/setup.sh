# Sourced by the other scripts: finds or installs uv, and installs system packages.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Without bytecode, every kernel and sandbox compiles its libraries again.
export UV_COMPILE_BYTECODE=1
unset PYTHONDONTWRITEBYTECODE

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Takes Debian's names. Says what it is about to install before it does.
install_packages() {
    if command -v apt-get >/dev/null; then
        local missing=() name
        for name in "$@"; do
            dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
        done
        [ ${#missing[@]} = 0 ] && return
        echo "Installing with apt-get: ${missing[*]}"
        as_root apt-get update -qq || true
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
            -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
    elif command -v dnf >/dev/null; then
        echo "Installing with dnf: $*"
        as_root dnf install -y "$@"
    elif command -v pacman >/dev/null; then
        echo "Installing with pacman: $*"
        as_root pacman -S --needed --noconfirm "$@"
    elif command -v zypper >/dev/null; then
        echo "Installing with zypper: $*"
        as_root zypper --non-interactive install "$@"
    else
        echo "Install these with your package manager, then run this again: $*" >&2
        return 1
    fi
}

find_uv() {
    local own="${XDG_CACHE_HOME:-$HOME/.cache}/nb-sandbox/uv"
    uv --version >/dev/null 2>&1 && return
    if [ ! -x "$own/bin/uv" ]; then
        echo "Installing uv in $own"
        command -v python3 >/dev/null || install_packages python3
        if python3 -c 'import ensurepip' 2>/dev/null; then
            python3 -m venv "$own"
            "$own/bin/pip" install --quiet uv
        else
            python3 scripts/get_uv.py "$own/bin"
        fi
    fi
    uv() { "${XDG_CACHE_HOME:-$HOME/.cache}/nb-sandbox/uv/bin/uv" "$@"; }
}
