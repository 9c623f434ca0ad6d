#!/bin/sh
# Installs the pinned clients into $AHUB_CLIENTS (default ~/.cache/ahub-clients). Runs none of them.
set -eu
home=${AHUB_CLIENTS:-$HOME/.cache/ahub-clients}

pin() {
	folder=$home/$1 package=$2 version=$3
	if ! grep -qsF "\"version\": \"$version\"" "$folder/node_modules/$package/package.json"; then
		mkdir -p "$folder"
		npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --save-exact "$package@$version"
	fi
}

# Qwen Code needs Node 22, which is newer than Debian's.
if [ ! -x "$home/nodejs/bin/node" ]; then
	if node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; then
		mkdir -p "$home/nodejs/bin"
		ln -sf "$(node -p process.execPath)" "$home/nodejs/bin/node"
	elif command -v micromamba >/dev/null; then
		micromamba create -q -y -p "$home/nodejs" -c conda-forge nodejs=24
	else
		echo "the real-client tests need Node 22 or newer, or micromamba to install it; put either on PATH" >&2
		exit 1
	fi
fi

pin claude @anthropic-ai/claude-code 2.1.358
pin codex @openai/codex 0.177.4
pin qwen-code @qwen-code/qwen-code 0.24.4
pin pi-agent @mariozechner/pi-coding-agent 0.73.1
pin ws ws 8.23.4
