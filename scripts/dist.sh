#!/usr/bin/env bash
# Builds a release into $DIST: an archive for each of $PLATFORMS, their checksums, and the
# releases folder from which a relay installs and updates robots. The Makefile runs it.
set -euo pipefail

robot=$1
shift # what is left is the build command
name=$(basename "$robot")
if [[ ! $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "VERSION is $VERSION, and should be like v1.2.3" >&2
  exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/releases"
cp "$robot" "$work/releases/"
if [[ -e $RELEASE_KEY.key ]]; then
  cp "$RELEASE_KEY.pub" "$work/releases/release.pub"
  minisign -S -s "$RELEASE_KEY.key" -m "$work/releases/$name" -t "$name $VERSION"
  minisign -V -q -p "$work/releases/release.pub" -m "$work/releases/$name"
else
  echo "There is no $RELEASE_KEY.key, so this release is unsigned: it installs robots, but cannot update them."
fi

archives=()
for platform in $PLATFORMS; do
  folder=reachy-link-$VERSION-${platform/\//-}
  echo "Building $folder."
  GOOS=${platform%/*} GOARCH=${platform#*/} env "$@" -o "$work/$folder/" ./relay/cmd/... ./edge/cmd/...
  cp -R README.md CHANGELOG.md LICENSE SKILL.md docs "$work/releases" "$work/$folder/"
  mkdir "$work/$folder/scripts"
  cp -R scripts/deploy "$work/$folder/scripts/" # where docs/deploy.md looks for the relay's unit
  tar -C "$work" --numeric-owner -czf "$work/$folder.tar.gz" "$folder"
  archives+=("$folder.tar.gz")
done

cd "$work"
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi >SHA256SUMS
cd - >/dev/null
mkdir -p "$DIST/releases"
rm -f "$DIST/releases/$name.minisig" # an earlier release's, if this one has none
cp -R "$work/releases" "$work/SHA256SUMS" "$work"/*.tar.gz "$DIST/"
echo "$VERSION is in $DIST."
