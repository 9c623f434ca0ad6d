#!/usr/bin/env bash
# Installs the last commit from an archive and from a clone, and uses each outside the checkout with
# an empty HOME, as root and as a user with no account. Run it as root, on Linux.
set -euo pipefail
if [[ ${1-} != --unshared ]]; then
	exec unshare --mount "$0" --unshared
fi
checkout=$(cd "$(dirname "$0")/../.." && pwd)
readonly stranger=61234
work=$(mktemp -d /tmp/ahub-install-XXXXXX)
chmod 755 "$work"
mkdir "$work/modules"
hubs=()

clean_up() {
	for lock in "${hubs[@]}"; do
		if [[ -e $lock ]]; then "$work/unpacked/ahub" kill --project "${lock%/.agenthub/*}" || true; fi
	done
	umount "$work/modules" || true
	rm -rf --one-file-system "$work"
}
trap clean_up EXIT

# as UID HOME COMMAND... has none of this shell's environment.
as() {
	setpriv --reuid "$1" --regid "$1" --clear-groups env -i HOME="$2" PATH=/usr/bin:/bin "${@:3}"
}

own_directory() {
	install -d -o "$1" -g "$1" "$2"
	echo "$2"
}

# says TEXT COMMAND... fails unless the command succeeds and prints the text.
says() {
	local output
	if ! output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
		printf 'FAIL: want "%s" from %s\n%s\n' "$1" "${*:2}" "$output" >&2
		return 1
	fi
}

# Modules and compiled packages are lent to the builds, so they need no network and little time.
(cd "$checkout" && go mod download)
mount --bind -o ro "$(go env GOMODCACHE)" "$work/modules"
build() { # UID MAKE-ARGUMENTS...
	local cache
	cache=$(go env GOCACHE)
	if (($1 != 0)); then
		cp -al "$cache" "$work/cache" 2>/dev/null || mkdir -p "$work/cache"
		find "$work/cache" -type d -exec chown "$1" {} +
		cache=$work/cache
	fi
	as "$1" "$work/$1" env PATH="$(go env GOROOT)/bin:/usr/bin:/bin" GOPROXY=off GOMODCACHE="$work/modules" GOCACHE="$cache" \
		make --silent -C "$work/$1/clone" "${@:2}"
}

use() { # UID BINARY ORIGIN
	local home project
	home=$(own_directory "$1" "$work/$1/home-$3")
	project=$(own_directory "$1" "$work/$1/it's a \$project of the $3")
	local ahub=(as "$1" "$home" "$2")
	cd "$project"
	says "Now with real agents" "${ahub[@]}" demo
	[[ -z $(ls -A "$home") ]] || says "an empty HOME after the demo" ls -A "$home"
	as "$1" "$home" git init --quiet
	hubs+=("$project/.agenthub/state/hub.lock")
	says "created" "${ahub[@]}" init
	says "is up" "${ahub[@]}" up
	says "#1" "${ahub[@]}" task propose 'Outlast a restart'
	says "running" "${ahub[@]}" projects
	says "http://127.0.0.1" "${ahub[@]}" ui --no-open
	says "has stopped" "${ahub[@]}" kill
	says "is up" "${ahub[@]}" up
	says "Outlast a restart" "${ahub[@]}" board
	says "has stopped" "${ahub[@]}" uninstall --purge
	[[ $(ls -A) == .git ]] || says "nothing but .git" ls -A
	echo "ok: uid $1, from the $3: $("${ahub[@]}" version)"
}

for uid in 0 $stranger; do
	dir=$(own_directory "$uid" "$work/$uid")
	git clone --quiet --bare --no-local "$checkout" "$dir/origin.git"
	chown -R "$uid" "$dir/origin.git"
	cd "$dir"
	as "$uid" "$dir" git clone --quiet "file://$dir/origin.git" clone
	if ((uid == 0)); then
		build 0 dist PLATFORMS="$(go env GOOS)/$(go env GOARCH)"
		(cd clone/dist && sha256sum --check --quiet SHA256SUMS)
		mkdir "$work/unpacked"
		tar -xzf clone/dist/ahub-*.tar.gz -C "$work/unpacked" --strip-components 1
	fi
	build "$uid" install DESTDIR="$dir/staged" PREFIX=/opt
	cmp "$dir/staged/opt/bin/ahub" "$work/unpacked/ahub" # another user, directory and time give the same bytes
	use "$uid" "$work/unpacked/ahub" archive
	use "$uid" "$dir/staged/opt/bin/ahub" clone
done
