# shellcheck shell=bash
# Sourced by tools/run and tools/test. Installs what is missing, and builds Mangekyo into a virtual
# environment. All that it says goes to stderr, so that `tools/run --json` can be piped.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
venv=${MANGEKYO_VENV:-$checkout/.venv}
python_version=$(<"$checkout/.python-version")
fetched_python=${XDG_CACHE_HOME:-$HOME/.cache}/mangekyo/python$python_version

fail() {
  echo "$*" >&2
  exit 2
}

apt_install() {
  local missing=() package sudo=()
  command -v dpkg-query >/dev/null || return 0
  for package; do
    dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  if ((EUID)); then
    command -v sudo >/dev/null || fail "That needs root: install them as root, and run this again."
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get -qq update >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# A Python that is new enough, and can make an environment and build a module.
find_python() {
  local name
  for name in python3 "python$python_version" "$fetched_python/bin/python3"; do
    if "$name" -c 'import ensurepip, os, sys, sysconfig
assert sys.version_info >= tuple(map(int, sys.argv[1].split(".")))
assert os.path.exists(sysconfig.get_path("include") + "/Python.h")' "$python_version" 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

install_python() {
  apt_install ca-certificates
  if apt-cache show "python$python_version-venv" &>/dev/null; then
    apt_install "python$python_version"-{venv,dev}
  elif command -v micromamba >/dev/null; then
    echo "Installing Python $python_version from conda-forge into $fetched_python" >&2
    micromamba create -qy -p "$fetched_python" -c conda-forge "python=$python_version" >&2
  fi
}

install_build_tools() {
  local packages=(libvulkan1 libegl1)
  command -v c++ >/dev/null || packages+=(g++)
  command -v glslang >/dev/null || command -v glslangValidator >/dev/null || packages+=(glslang-tools)
  apt_install "${packages[@]}"
  [[ -x $venv/bin/python ]] || find_python >/dev/null || install_python
}

# Mesa holds the software drivers, and also AMD's and Intel's.
install_mesa() { apt_install mesa-vulkan-drivers libegl-mesa0 libgl1-mesa-dri; }

# Takes the extras to install, such as `test`. Builds again only when a source file has changed.
build() {
  local stamp=$venv/built-with-${1:-nothing}
  if [[ ! -x $venv/bin/pip ]]; then
    local python
    python=$(find_python) || fail "Mangekyo needs Python $python_version, with venv and its headers.
Install it, or put micromamba on PATH to have it fetched, and run this again."
    "$python" -m venv "$venv" >&2
  fi
  if [[ -e $stamp && -z $(cd "$checkout" && find cmake cpp python shaders CMakeLists.txt pyproject.toml \
    -name __pycache__ -prune -o -newer "$stamp" -print -quit) ]]; then
    return
  fi
  echo "Building Mangekyo into $venv" >&2
  env -u PYTHONPATH "$venv/bin/pip" install --quiet --disable-pip-version-check "$checkout${1:+[$1]}" >&2
  touch "$stamp"
}
