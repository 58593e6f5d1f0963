# Sourced from the repository's root: puts Node 22.19+ on the PATH and installs the pinned hosts and tools.

node_is_new_enough() {
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 22019 ? 1 : 0)' 2>/dev/null
}

node_is_new_enough || PATH="$PWD/.tools/node/bin:$PATH"
if ! node_is_new_enough; then
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The tests need Node 22.19 or newer. Install it, or install micromamba so that this script can." >&2
    exit 2
  fi
  "$conda" create --yes --quiet --prefix "$PWD/.tools/node" --override-channels --channel conda-forge 'nodejs>=22.19'
  hash -r
fi

if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  npm ci --ignore-scripts --no-audit --no-fund
fi
