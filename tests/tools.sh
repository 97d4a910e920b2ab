# shellcheck shell=bash
# Source this from the repository's root. It installs the real servers and clients that the tests
# use, once, and puts them on PATH.

tools=${ZONEPLAN_TOOLS:-$PWD/target/tools}
packages=(actionlint buf etcd go-nocgo grpcurl jq kubernetes-helm kubernetes-server=1.34 kustomize opentofu shellcheck terraform-provider-http)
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

# Runs apt-get with its lists in the current folder, so that it needs no root to download a package.
apt_here() {
  mkdir -p lists/partial
  apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" "$@"
}

# conda-forge's prometheus comes without promtool. Debian's is only unpacked.
if ! command -v promtool >/dev/null; then
  command -v apt-get >/dev/null || {
    echo "The alert rules are tested with promtool, which comes with Prometheus: install it first." >&2
    exit 1
  }
  (
    set -e
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    apt_here update
    # It has a package of its own since Debian 13.
    apt_here download promtool 2>/dev/null || apt_here download prometheus
    dpkg-deb --extract ./*.deb .
    mv usr/bin/promtool "$tools/conda/bin"
  )
fi

export AWS_EC2_METADATA_DISABLED=true
