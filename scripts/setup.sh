# Shared by scripts/run and scripts/test: system libraries, then .venv from a lock file.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

RUN_PACKAGES=(
    ca-certificates python3-venv libportaudio2 fonts-dejavu-core libegl1 libgl1 libglib2.0-0
    libdbus-1-3 libfontconfig1 libxkbcommon0 libxkbcommon-x11-0 libx11-xcb1
    libxcb-{cursor0,icccm4,keysyms1,image0,randr0,render-util0,shape0,xkb1}
)

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so PortAudio and Qt's libraries are up to you." >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        # Newer releases have renamed some libraries with the suffix t64.
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" "${package}t64" 2>/dev/null) == *ii* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing system packages: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_python() {
    local lock=$1 stamp wanted
    stamp=.venv/$(basename "$lock").stamp
    wanted=$(cat "$lock" pyproject.toml .python-version <(pwd) | sha256sum)
    [[ $(cat "$stamp" 2>/dev/null) == "$wanted" ]] && return
    echo "Installing Python packages into .venv" >&2
    if [[ ! -x .venv/uv/bin/uv ]]; then
        python3 -m venv .venv/uv
        .venv/uv/bin/pip install --quiet uv
    fi
    local uv=.venv/uv/bin/uv
    # uv takes the Python that .python-version names, and fetches it if the system has none.
    $uv venv --quiet --allow-existing .venv
    $uv pip install --quiet --python .venv --compile-bytecode --require-hashes -r "$lock"
    $uv pip install --quiet --python .venv --no-deps --reinstall -e .
    echo "$wanted" >"$stamp"
}
