# shellcheck shell=bash
# Source this from the repository's root. It installs the real servers and clients that the tests
# use, once, and puts them on PATH.

tools=${ZONEPLAN_TOOLS:-$PWD/target/tools}
packages=(buf etcd grpcurl kubernetes-helm kubernetes-server=1.34 shellcheck)
stamp="${packages[*]} $(cat tests/requirements.txt examples/python/requirements.txt | cksum)"

if [[ ! -f $tools/stamp || $(<"$tools/stamp") != "$stamp" ]]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "The tests' servers come from conda-forge: install micromamba, mamba or conda first." >&2
    exit 1
  }
  rm -rf "$tools/conda" "$tools/python"
  "$conda" create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge "${packages[@]}"
  python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --requirement tests/requirements.txt
  echo "$stamp" >"$tools/stamp"
fi

export PATH=$tools/python/bin:$tools/conda/bin:$PATH
export AWS_EC2_METADATA_DISABLED=true
