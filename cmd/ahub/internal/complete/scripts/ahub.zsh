#compdef ahub
# Completion for ahub, after compinit: source <(ahub completion zsh)
_ahub() {
	local -a candidates
	candidates=(${(f)"$(ahub __complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (($#candidates)); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _ahub ]]; then _ahub "$@"; else compdef _ahub ahub; fi
