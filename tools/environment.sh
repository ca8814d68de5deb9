# shellcheck shell=bash
# Sourced by tools/run and tools/test. Installs what is missing, and builds Mangekyo into a virtual
# environment. All that it says goes to stderr, so that `tools/run --json` can be piped.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
venv=${MANGEKYO_VENV:-$checkout/.venv}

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

# A Python of 3.11 or later that can make an environment and build a module.
find_python() {
  local name
  for name in python3 python3.{14,13,12,11}; do
    if "$name" -c 'import ensurepip, os, sys, sysconfig
assert sys.version_info >= (3, 11) and os.path.exists(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

install_build_tools() {
  local packages=(libvulkan1 libegl1)
  command -v c++ >/dev/null || packages+=(g++)
  command -v glslang >/dev/null || command -v glslangValidator >/dev/null || packages+=(glslang-tools)
  if [[ ! -x $venv/bin/python ]] && ! find_python >/dev/null; then
    packages+=(ca-certificates python3-venv python3-dev)
    # Ubuntu 22.04's own Python is too old, but it has a newer one beside it.
    if grep -qs 'VERSION_CODENAME=jammy' /etc/os-release; then packages+=(python3.11-venv python3.11-dev); fi
  fi
  apt_install "${packages[@]}"
}

# Mesa holds the software drivers, and also AMD's and Intel's.
install_mesa() { apt_install mesa-vulkan-drivers libegl-mesa0 libgl1-mesa-dri; }

# Takes the extras to install, such as `test`. Builds again only when a source file has changed.
build() {
  local stamp=$venv/built-with-${1:-nothing}
  if [[ ! -x $venv/bin/pip ]]; then
    local python
    python=$(find_python) || fail "Mangekyo needs Python 3.11 or later, with venv and its headers."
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
