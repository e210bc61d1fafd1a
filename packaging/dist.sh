#!/bin/sh
# Builds the programs and packages of a release into $DIST. `make dist` runs it, and sets its variables.
set -eu
umask 022
mkdir -p "$DIST"
DIST=$(cd "$DIST" && pwd)
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

if [ -n "$(ls -A "$DIST")" ] && [ ! -e "$DIST/.natron-dist" ]; then
  echo "$DIST holds files that make dist did not write: set DIST to a new folder" >&2
  exit 1
fi
rm -rf "${DIST:?}"/*
touch "$DIST/.natron-dist"

# completion NAME ASK FOLDER: the scripts that complete the command NAME by asking ASK.
completion() {
  for shell in bash zsh fish; do
    sed "s/@NAME@/$1/g; s/@ASK@/$2/g" "internal/cli/selfcmd/completion/script.$shell" >"$stage/$1.$shell"
  done
  mkdir -p "$stage/$3/bash" "$stage/$3/zsh" "$stage/$3/fish"
  mv "$stage/$1.bash" "$stage/$3/bash/$1"
  mv "$stage/$1.zsh" "$stage/$3/zsh/_$1"
  mv "$stage/$1.fish" "$stage/$3/fish/"
}

# The stage holds all that nfpm's files name.
cp LICENSE packaging/linux/*.* "$stage"
completion natron 'natron __complete' master
completion natron-minion 'natron-minion __complete' minion
completion salt 'natron __complete exec' links
completion salt-key 'natron __complete key' links
completion salt-run 'natron __complete run' links
completion salt-call 'natron-minion __complete call' links
for role in master minion; do
  for script in packaging/linux/scripts/*; do
    sed "s/@ROLE@/$role/" "$script" >"$stage/$role/${script##*/}"
  done
done
$GO build -C packaging -o "$stage/nfpm" github.com/goreleaser/nfpm/v2/cmd/nfpm

package() {
  for format in $FORMATS; do
    (cd "$stage" && ./nfpm package --config "$1.yaml" --packager "$format" --target "$DIST" >/dev/null)
  done
}

for target in $TARGETS; do
  echo "Building $VERSION for $target"
  export ARCH="${target#*-}"
  GOOS=${target%-*} GOARCH=$ARCH CGO_ENABLED=0 $GO build -trimpath -buildvcs=auto -tags "$TAGS" \
    -ldflags "-s -w -X github.com/natron-cm/natron/internal/version.number=$VERSION" -o "$DIST/$target/" ./cmd/...
  case $target in
  linux-*)
    ln -sfn "$DIST/$target" "$stage/bin"
    package natron
    package natron-minion
    ;;
  freebsd-*) cp -R packaging/freebsd "$DIST/$target/rc.d" ;;
  esac
done
case $TARGETS in *linux-*) package natron-salt-links ;; esac

cd "$DIST"
find . -type f ! -name '.*' | cut -c3- | sort | xargs sha256sum >"$stage/SHA256SUMS"
mv "$stage/SHA256SUMS" .
echo "Wrote $(wc -l <SHA256SUMS) files and SHA256SUMS in $DIST"
