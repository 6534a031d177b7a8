#!/usr/bin/env bash
# Installs Forecourt as users do, then runs the demo and a real import from outside the checkout.
#
#     benchmarks/install.sh FILE_IN_EUROS PYTHON_3.11 PYTHON_3.13
#
# Run it as root. Four installs cover wheel and git, both Pythons, root and nobody, and with and
# without the machine's PostgreSQL, which a private mount namespace hides. `nobody` must be able to run
# both Pythons. Name cases by number in CASES to run only those.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cars="$work/$(basename "$1")"
install -m 644 "$1" "$cars"
uv build --quiet --wheel --out-dir "$work" "$checkout"
wheel=$(echo "$work"/*.whl)

use() {
    set -e
    [ "$3" = with ] || mount -t tmpfs none /usr/lib/postgresql
    # Root keeps downloaded programs here. This run must neither find nor leave any.
    mount -t tmpfs none /var/lib
    cd "$1/user"
    as=(setpriv --reuid "$2" --regid "$(id -g "$2")" --clear-groups env HOME="$1/user" "$1/bin/forecourt")
    trap '"${as[@]}" down' EXIT
    "${as[@]}" demo --no-serve | grep "Fair price"
    "${as[@]}" import "$4" --market real --currency EUR
}

check() {
    local number=$1 package=$2 python=$3 user=$4 postgres=$5 place="$work/$1"
    [[ ${CASES:-1234} == *$number* ]] || return 0
    mkdir -p "$place/user"
    chown "$user" "$place/user"
    UV_TOOL_DIR="$place/tools" UV_TOOL_BIN_DIR="$place/bin" uv tool install --quiet --python "$python" "$package"
    SECONDS=0
    unshare --mount bash -c "$(declare -f use); use \"\$@\"" _ "$place" "$user" "$postgres" "$cars" \
        >"$place/log" 2>&1 || { cat "$place/log"; exit 1; }
    echo "${package##*[./+]}, $("$python" -V), $user, $postgres PostgreSQL: passed in $SECONDS s"
    grep -E "^(Installing|Fair price|Market real)" "$place/log"
}

check 1 "$wheel" "$2" root with
check 2 "$wheel" "$3" nobody without
check 3 "git+file://$checkout" "$3" root without
check 4 "git+file://$checkout" "$2" nobody with
