# Adds whatever a sandbox's image is missing, and installs requirements.txt.
set -eu
here=/nb-sandbox-build

# The host's index settings arrive in FTP_PROXY: builders keep proxy variables, and no other
# build argument, out of an image's history.
eval "${FTP_PROXY:-}"
unset FTP_PROXY ftp_proxy
if [ -f $here/ca.pem ]; then
    export PIP_CERT=$here/ca.pem SSL_CERT_FILE=$here/ca.pem
fi
export HOME=/root PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
export PIP_NO_INPUT=1 PIP_PROGRESS_BAR=off PIP_ROOT_USER_ACTION=ignore

has() { command -v "$1" >/dev/null; }
has_pip() { "$python" -c 'import pip' 2>/dev/null || "$python" -m ensurepip 2>/dev/null; }

add() {
    echo "Installing $*"
    if has apt-get; then
        trust=${SSL_CERT_FILE:+-oAcquire::https::CaInfo=$SSL_CERT_FILE}
        apt-get $trust update &&
            DEBIAN_FRONTEND=noninteractive apt-get $trust install -y --no-install-recommends "$@" &&
            rm -rf /var/lib/apt/lists/*
    elif has apk; then
        apk add --no-cache $(echo "$@" | sed s/python3-pip/py3-pip/)
    elif manager=$(command -v dnf || command -v microdnf || command -v yum || command -v zypper); then
        "$manager" install -y "$@" && "$manager" clean all
    else
        echo "base_image lacks $*, and has no apt-get, apk, dnf, yum or zypper to add them." >&2
        return 1
    fi
}

. $here/python.sh
missing=
for program in bash curl git; do has $program || missing="$missing $program"; done
has ps || missing="$missing procps"
if [ -z "$python" ]; then
    missing="$missing python3 python3-pip"
elif ! has_pip; then
    missing="$missing python3-pip"
fi
if [ -n "$missing" ]; then add ca-certificates $missing; fi
. $here/python.sh

# A wrapper, since a link would hide a virtual environment from its own Python.
if ! has python; then
    mkdir -p /usr/local/bin
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$python" >/usr/local/bin/python
    chmod 755 /usr/local/bin/python
fi
# PEP 668 guards a system's own tools from pip. A sandbox has none to guard.
stdlib=$("$python" -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
rm -f "$stdlib/EXTERNALLY-MANAGED"
# The root is read-only, so whatever has no bytecode now is compiled again at every start.
"$python" -m compileall -q -j 0 -x '/(tests?|site-packages)/' "$stdlib" >/dev/null || true

"$python" -m pip install --compile -r $here/requirements.txt
rm -rf $here
