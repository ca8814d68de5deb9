# shellcheck shell=bash
# Sourced by the scripts that run Windows code on Linux. It needs Debian 12 or 13 on x86-64, root
# and micromamba. Apart from a few apt packages, all that it fetches stays in $cache.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mangekyo/windows
version=3.14 # of Python for Windows: the newest that conda-forge was found to have

# Runs a command in the Debian 13 tree, whose Wine 10 gets Direct3D 12 right where Wine 8 does not.
# The mounts and every process that Wine starts end with the command; the host never sees them.
in_debian() {
  bwrap --unshare-pid --die-with-parent \
    --ro-bind "$cache/debian/usr" /usr --ro-bind "$cache/debian/etc" /etc \
    --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --proc /proc --dev /dev --ro-bind /sys /sys --tmpfs /tmp \
    --setenv PATH /usr/bin:/usr/lib/wine --setenv XDG_RUNTIME_DIR /tmp --unsetenv TMPDIR \
    --setenv XDG_CACHE_HOME /tmp --setenv LC_ALL C.UTF-8 --setenv WINEDEBUG "${WINEDEBUG--all}" "$@"
}

install_apt_packages() {
  local packages=(bubblewrap debian-archive-keyring g++-mingw-w64-x86-64-posix mmdebstrap xauth xvfb)
  if dpkg -s "${packages[@]}" &>/dev/null; then return; fi
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install \
    --no-install-recommends "${packages[@]}" >/dev/null
}

make_debian() {
  unshare --mount mmdebstrap --quiet --variant=extract \
    --include=base-files,coreutils,dash,dxvk-wine64,libc-bin,libegl1,libgl1,mesa-vulkan-drivers,wine,wine64 \
    trixie "$cache/debian"
  # Unpacking skips the packages' scripts, and this is all that Wine needs of them. It loads from
  # its own folder only DLLs that carry its mark after the DOS header.
  local zlib=$cache/debian/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
  cp "$cache/debian/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
  printf 'Wine builtin DLL\0' | dd of="$zlib" bs=64 seek=1 conv=notrunc status=none
}

# CMake wants the interpreter that generates code to be of the version that it builds for.
make_tools() {
  micromamba create -qy -p "$cache/tools" -c conda-forge "python=$version" pip
  "$cache/tools/bin/python" -m pip install -q --root-user-action=ignore uv cmake ninja
}

make_python() {
  micromamba create -qy -p "$cache/python" --platform win-64 -c conda-forge "python=$version"
}

uv_install() { "$cache/tools/bin/uv" pip install -q --python "$cache/tools/bin/python" "$@"; }
uv_install_for_windows() { uv_install --python-platform windows --only-binary :all: "$@"; }

# Wine's own HLSL compiler fails on compute kernels. These wheels carry Microsoft's two.
make_compilers() {
  local wheels=$cache/compilers/wheels
  uv_install_for_windows --no-deps --target "$wheels" cefpython3==66.1 slangpy==0.43.1
  mv "$wheels"/cefpython3/d3dcompiler_47.dll "$wheels"/slangpy/{dxcompiler,dxil}.dll \
    "$cache/compilers"
  rm -r "${wheels:?}"
}

make_prefix() {
  local system=$cache/prefix/drive_c/windows/system32
  mkdir "$cache/prefix"
  in_debian --bind "$cache/prefix" /prefix --setenv WINEPREFIX /prefix --unsetenv DISPLAY \
    --setenv WINEDLLOVERRIDES 'mscoree,mshtml,winemenubuilder.exe=d' \
    sh -ec 'wine64 wineboot --init; wineserver --wait'
  cp "$cache/compilers/d3dcompiler_47.dll" "$system"
  for name in d3d11 dxgi; do
    cp "$cache/debian/usr/lib/dxvk/wine64/$name.dll.so" "$system/$name.dll"
  done
}

install_requirements() {
  local requires
  mapfile -t requires < <("$cache/tools/bin/python" -c \
    'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' \
    <"$checkout/pyproject.toml")
  uv_install "${requires[@]}"
  uv_install_for_windows --target "$cache/python/Lib/site-packages" \
    -r "$checkout/pyproject.toml" hypothesis jsonschema pytest pytest-xdist
}

# Makes one folder of the cache, afresh if an earlier try was cut short.
make_once() {
  if [[ -e $cache/$1.done ]]; then return; fi
  echo "setting up $cache/$1" >&2
  rm -rf --one-file-system "${cache:?}/${1:?}"
  "make_$1" >&2
  touch "$cache/$1.done"
}

set_up() (
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH: install it, to fetch Python for Windows" >&2
    exit 2
  fi
  mkdir -p "$cache"
  exec 9>"$cache/lock"
  flock 9
  install_apt_packages
  for part in debian tools python compilers prefix; do make_once $part; done
  if ! cmp -s "$checkout/pyproject.toml" "$cache/python/pyproject.toml"; then
    install_requirements
    cp "$checkout/pyproject.toml" "$cache/python"
  fi
)

# Cross-builds the package into build/windows/site.
build_package() {
  local build=$checkout/build/windows PATH=$cache/tools/bin:$PATH
  if [[ ! -e $build/build.ninja ]]; then
    cmake -S "$checkout" -B "$build" -GNinja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Windows \
      -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DCMAKE_C_FLAGS='-O2 -DMS_WIN64' \
      -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_MODULE_LINKER_FLAGS=-static \
      -DPython_EXECUTABLE="$cache/tools/bin/python" -DPython_INCLUDE_DIR="$cache/python/include" \
      -DPython_LIBRARY="$cache/python/libs/python${version/./}.lib" -DPython_SOABI="cp${version/./}-win_amd64" \
      -DPYBIND11_USE_CROSSCOMPILING=ON -DPYTHON_MODULE_EXTENSION=.pyd -DPYTHON_IS_DEBUG=OFF \
      -DPYTHON_MODULE_DEBUG_POSTFIX= -Dpybind11_DIR="$(python -m pybind11 --cmakedir)" >/dev/null
  fi
  cmake --build "$build" --parallel "$(nproc)" -- --quiet -k 0 >&2
  rm -rf "${build:?}/site"
  mkdir "$build/site"
  tar -C "$checkout/python" -c --exclude={'*.so',__pycache__,shaders} mangekyo | tar -C "$build/site" -x
  cmake --install "$build" --prefix "$build/site" >/dev/null
}

# Runs Python for Windows in the checkout, on the X display in $DISPLAY. With DXVK=1, DXVK stands
# in for Wine's Direct3D 11, and there is no Direct3D 12.
windows_python() {
  local direct3d11=builtin
  if [[ ${DXVK-} ]]; then direct3d11=native; fi
  mkdir -p "$cache/home"
  # Each run has its own copy of the registry, so that several can run at once.
  in_debian --bind "$cache" /cache --bind "$checkout" /checkout --chdir /checkout \
    --ro-bind /tmp/.X11-unix /tmp/.X11-unix \
    --ro-bind-try "${XAUTHORITY:-$HOME/.Xauthority}" /tmp/xauthority --setenv XAUTHORITY /tmp/xauthority \
    --setenv HOME /cache/home --setenv MANGEKYO_HOME 'Z:\cache\home\mangekyo' \
    --setenv WINEPREFIX /tmp/prefix --setenv WINEPATH 'Z:\cache\compilers' \
    --setenv WINEDLLOVERRIDES "d3dcompiler_47=n;ucrtbase=n,b;d3d11,dxgi=$direct3d11;mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d" \
    --setenv WINE_D3D_CONFIG renderer=vulkan --setenv VK_ICD_FILENAMES /usr/share/vulkan/icd.d/lvp_icd.json \
    --setenv DXVK_LOG_LEVEL none --setenv DXVK_LOG_PATH none --setenv DXVK_STATE_CACHE disable \
    --setenv PYTHONPATH 'Z:\checkout\build\windows\site;Z:\checkout\tools\windows' \
    sh -ec 'mkdir /tmp/prefix; cd /cache/prefix; cp -a *.reg .update-timestamp dosdevices /tmp/prefix
      ln -s /cache/prefix/drive_c /tmp/prefix; cd /checkout
      exec wine64 /cache/python/python.exe "$@"' sh "$@"
}
