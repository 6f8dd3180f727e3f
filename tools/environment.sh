# shellcheck shell=bash
# Installs the sections of environment.yml. The caller sets root to the checkout.
: "${root:?}"
prefix=${ORTPROF_ENV:-$root/.env}
# conda's compiler does not work from a path with a space.
if [[ -z ${ORTPROF_ENV-} && $prefix == *[[:space:]]* ]]; then
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/ortprof/env-$(cksum <<<"$root" | cut -d ' ' -f 1)
fi
if [[ $prefix == *[[:space:]]* ]]; then
  echo "The compiler cannot be installed in $prefix. Set ORTPROF_ENV to a folder with no space in its path." >&2
  exit 1
fi

conda_tool() {
  command -v micromamba || command -v mamba || command -v conda || {
    echo "ortprof's dependencies come from conda-forge, so it needs micromamba, mamba or conda on the PATH." >&2
    echo "To get one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  }
}

# packages SECTION INDENT: those of that section and the ones above it. conda's have indent 2, pip's 6.
packages() {
  awk -v section="[$1]" -v item="$(printf '%*s- ' "$2" '')" '
    /^ *# \[/ { if (reached) exit; reached = index($0, section); listing = 1 }
    listing && index($0, item) == 1 && $2 != "pip:" { print $2 }' "$root/environment.yml"
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local tool verb=create
  tool=$(conda_tool)
  [ -d "$1/conda-meta" ] && verb=install
  "$tool" $verb --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# missing LIST_FILE PACKAGE...: whether any is not yet recorded there.
missing() { [ $# -gt 1 ] && { [ ! -f "$1" ] || printf '%s\n' "${@:2}" | grep -qvxFf "$1"; }; }

# use_environment SECTION: installs it if need be, and puts it first on the PATH.
use_environment() {
  local wanted
  mapfile -t wanted < <(packages "$1" 2)
  if missing "$prefix/.from-conda" "${wanted[@]}"; then
    echo "Installing the $1 dependencies into $prefix" >&2
    conda_install "$prefix" "${wanted[@]}"
    printf '%s\n' "${wanted[@]}" >"$prefix/.from-conda"
  fi
  mapfile -t wanted < <(packages "$1" 6)
  if missing "$prefix/.from-pip" "${wanted[@]}"; then
    "$prefix/bin/python" -m pip install --quiet --root-user-action=ignore "${wanted[@]}" >&2
    printf '%s\n' "${wanted[@]}" >"$prefix/.from-pip"
  fi
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/g++ CCACHE_BASEDIR=$root
  export ORT_DISABLE_TELEMETRY=1 PYTHONNOUSERSITE=1
}
