#!/usr/bin/env bash
# Installs Forecourt as users do. Each copy then runs the demo, and imports, trains and values a real file.
#
#     benchmarks/install.sh [--all] FILE PYTHON_3.11 PYTHON_3.13 [IMPORT OPTION]...
#
# The 16 cases cross a wheel and git, the two Pythons, root and nobody, and a machine with and without
# PostgreSQL. The eight that run without --all hold every combination of any three of those.
# Run it as root on Debian, with its PostgreSQL. `nobody` must be able to run both Pythons.
# It installs the last commit, and leaves nothing on the machine.
set -euo pipefail
unset PYTHONPATH PYTHONDONTWRITEBYTECODE "${!FORECOURT_@}" "${!PREFECT_@}" "${!XDG_@}"

all=false
if [ "${1:-}" = --all ]; then all=true && shift; fi
file=$1 pythons=("$2" "$3")
shift 3

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cars="$work/$(basename "$file")"
install -m 644 "$file" "$cars"
# Root's own uv may be out of nobody's reach.
install -m 755 "${UV:-$(command -v uv)}" "$work/uv"
git clone --quiet "$(dirname "$0")/.." "$work/checkout"
"$work/uv" build --quiet --wheel --out-dir "$work" "$work/checkout"

# Runs in a mount namespace of its own, so the machine sees neither mount.
try() {
    local work=$1 package=$2 python=$3 user=$4 postgres=$5 cars=$6
    shift 6
    [ "$postgres" = with ] || mount -t tmpfs none /usr/lib/postgresql
    # Root's default home is here, and this run must neither find nor leave one.
    mount -t tmpfs -o mode=755 none /var/lib

    home="$work/home"
    install -d -m 700 -o "$user" "$home" "$work/cache-$user"
    # Git refuses a repository that belongs to someone else.
    chown -R "$user" "$work/checkout"
    as=(setpriv --reuid "$user" --regid "$(id -g "$user")" --clear-groups
        env HOME="$home" UV_CACHE_DIR="$work/cache-$user" PATH="$home/.local/bin:/usr/bin:/bin")
    cd "$home"
    for name in forecourt_app db deployments flows forecourt migrations tasks; do
        echo "raise SystemExit('The $name.py of the working folder was imported.')" >"$name.py"
    done

    "${as[@]}" "$work/uv" tool install --quiet --python "$python" "$package"
    trap '"${as[@]}" forecourt down' EXIT
    "${as[@]}" forecourt demo --no-serve | grep "Fair price"
    "${as[@]}" forecourt import "$cars" --market real "$@"
    "${as[@]}" forecourt retrain
    "${as[@]}" forecourt value --file "$cars" --format json | grep -E '"fair_price": [0-9]' >/dev/null
}

packages=("$work"/*.whl "git+file://$work/checkout") kinds=(wheel git) users=(root nobody) states=(with without)
for number in {0..15}; do
    kind=$((number >> 3)) python=$((number >> 2 & 1)) user=$((number >> 1 & 1)) state=$((number & 1))
    $all || ((kind == (python ^ user ^ state))) || continue
    name="${kinds[kind]}, $("${pythons[python]}" -V), ${users[user]}, ${states[state]} PostgreSQL"
    if unshare --mount bash -euo pipefail -c "$(declare -f try); try \"\$@\"" _ "$work" "${packages[kind]}" \
        "${pythons[python]}" "${users[user]}" "${states[state]}" "$cars" "$@" >"$work/log" 2>&1 &&
        # PostgreSQL is downloaded once where the machine has none, and otherwise never.
        [ "$(grep -c "Installing PostgreSQL" "$work/log")" = "$state" ]; then
        echo "$name: passed"
    else
        echo "$name: FAILED"
        cat "$work/log"
        failed=1
    fi
    rm -rf "$work/home"
done
exit "${failed:-0}"
