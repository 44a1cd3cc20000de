#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image. Put symmle's wheel beside this file.
set -euo pipefail

apt-get update
apt-get install -y python3-pip
# uv supplies a Python that is recent enough, whichever one the base image has.
python3 -m pip install --target /opt/uv uv
/opt/uv/bin/uv venv --python 3.12 /opt/symmle
/opt/uv/bin/uv pip install --python /opt/symmle /autograder/source/symmle-*.whl
