#!/bin/sh
# Installs the pinned clients into $AHUB_CLIENTS (default ~/.cache/ahub-clients). Runs neither.
set -eu
home=${AHUB_CLIENTS:-$HOME/.cache/ahub-clients}

pin() {
	folder=$home/$1 package=$2 version=$3
	if ! grep -qsF "\"version\": \"$version\"" "$folder/node_modules/$package/package.json"; then
		mkdir -p "$folder"
		npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --save-exact "$package@$version"
	fi
}

pin claude @anthropic-ai/claude-code 2.1.358
pin codex @openai/codex 0.177.4
