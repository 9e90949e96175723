#!/usr/bin/env bash
# Builds a release into dist/.
# Usage: dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
shift
rm -rf dist
mkdir dist

for platform; do
  os=${platform%/*}
  arch=${platform#*/}
  name=wicket_${version}_${os}_${arch}
  echo "Building $name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "dist/$name/" \
    -ldflags "-s -w -X github.com/wicket-policy/wicket/internal/buildinfo.release=$version" ./cmd/wicket
  cp LICENSE README.md "dist/$name/"
  if [ "$os" = windows ]; then
    # git writes a zip file, so that no zip program is needed.
    files=()
    for file in "dist/$name"/*; do files+=("--add-file=$file"); done
    git archive --format=zip --prefix="$name/" "${files[@]}" -o "dist/$name.zip" "$(git hash-object -t tree /dev/null)"
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/${name:?}"
done

# A chart's version must be semantic, so an untagged build keeps the one in Chart.yaml.
chart=()
if [[ $version =~ ^v?([0-9]+\.[0-9]+\.[0-9]+.*)$ ]]; then chart=(--version "${BASH_REMATCH[1]}" --app-version "$version"); fi
helm package deploy/helm --destination dist ${chart[@]+"${chart[@]}"}

cd dist
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
"${checksum[@]}" wicket* >checksums.txt
