#!/bin/sh
# Checks this bundle against a release key, and installs it into a new folder. It uses no network.
# It cannot vouch for itself: docs/release.md gives the commands that check the bundle before anything in it is run.
set -eu

refuse() { echo "install.sh: $1" >&2; exit 1; }

[ $# = 2 ] || refuse "usage: sh install.sh PUBLIC_KEY NEW_FOLDER"
key=$1
python=${PYTHON:-python3}
case $2 in /*) home=$2 ;; *) home=$PWD/$2 ;; esac
case $home in *\'*) refuse "the folder's name cannot have a quote in it." ;; esac
[ ! -e "$home" ] || refuse "$home exists. Install each release into a new folder."
for program in openssl sha256sum "$python"; do
    command -v "$program" > /dev/null || refuse "it needs $program."
done
cd "$(dirname "$0")"

# The first 16 characters say that an Ed25519 key follows.
printf -- '-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA%s\n-----END PUBLIC KEY-----\n' "$key" \
    | openssl pkeyutl -verify -pubin -inkey /dev/stdin -rawin -in SHA256SUMS -sigfile SHA256SUMS.sig > /dev/null \
    || refuse "SHA256SUMS is not signed by that key, or has been changed. (This check needs OpenSSL 3.)"
sha256sum --check --strict --quiet SHA256SUMS >&2 || refuse "the files above are missing or altered."
listed=$(cut -c 67- SHA256SUMS; echo SHA256SUMS; echo SHA256SUMS.sig)
added=$(find . ! -type d | cut -c 3- | grep -vxF "$listed" || true)
[ -z "$added" ] || refuse "these files have been added: $added"
echo "The bundle is whole, and signed by $key"

here=$("$python" -I -c 'import sys, sysconfig; print(sys.implementation.cache_tag, sysconfig.get_platform())')
[ "$here" = "$(cat PLATFORM)" ] || refuse "the bundle is for $(cat PLATFORM), and $python is $here. Set PYTHON."

mkdir -p "$home"
trap 'rm -rf "$home"' EXIT  # half an installation would be in the way of the next try
trap 'exit 1' INT TERM
"$python" -I -m venv "$home"
PIP_CONFIG_FILE=/dev/null "$home/bin/python" -I -m pip --isolated --disable-pip-version-check --quiet \
    install --no-index --no-cache-dir --find-links wheels --requirement requirements.txt
mkdir -p "$home/share/awbflow"
cp -R manifest.json sbom.cdx.json models/tessdata "$home/share/awbflow/"
cat > "$home/awbflow.env" << END
AWBFLOW_RELEASE_KEY='$key'
TESSDATA_PREFIX='$home/share/awbflow/tessdata'
END
(set -a; . "$home/awbflow.env"; "$home/bin/awbflow" manifest verify)
trap - EXIT

command -v tesseract > /dev/null || echo "Tesseract is not installed, so hard scans get one reader fewer."
echo "Installed. To use it:  set -a; . '$home/awbflow.env'; set +a; '$home/bin/awbflow' --help"
