# Completion for ahub: ahub completion fish | source
function __ahub_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l partial (commandline -ct)
    set -l candidates (ahub __complete -- $words "$partial" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path "$partial"
    end
end
complete -c ahub -f -a '(__ahub_complete)'
