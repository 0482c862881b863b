# Sets $python: the first on the image's PATH, else on the login profile's, as in conda images.
python=$(command -v python3 || command -v python) || python=$(
    HOME=/ "$(command -v bash || echo sh)" -lc \
        'command -v python3 >&3 || command -v python >&3' 3>&1 >/dev/null 2>&1 </dev/null
) || python=
