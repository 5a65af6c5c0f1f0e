#!/bin/sh
# Give up root, then run `notebooks`, a program such as `python`, or a command of lcr-tf.
set -eu

if [ "$(id -u)" = 0 ]; then
    user="$(stat --format %u:%g /out)"
    if [ "${user%:*}" = 0 ]; then
        user=1000:1000
        # Docker makes a missing folder as root. One that holds files is not ours to give away.
        if [ -z "$(ls -A /out)" ]; then
            chown "$user" /out || true
        fi
    fi
    # Only what this image put there: /cache may be a folder that holds other things.
    for folder in /cache/home /cache/lcr-tf /cache/huggingface; do
        mkdir -p "$folder"
        chown --recursive --no-dereference "$user" "$folder"
    done
    exec setpriv --reuid "${user%:*}" --regid "${user#*:}" --clear-groups --no-new-privs \
        sh "$0" "$@"
fi

if [ ! -w /out ]; then
    echo "Error: user $(id -u) cannot write the folder mounted at /out. Mount one that you own." >&2
    exit 2
fi

if [ "${1:-}" = notebooks ]; then
    shift
    cp --recursive --update=none /app/notebooks /out/
    # Jupyter makes a random token. Who can reach the port is set by `docker run --publish`.
    exec jupyter lab --ip 0.0.0.0 --port 8888 --no-browser --notebook-dir /out "$@"
elif command -v -- "${1:-}" >/dev/null; then
    exec "$@"
fi
exec lcr-tf "$@"
