# shellcheck shell=bash
# Completes the commands and options of joist, as its own --help lists them, and otherwise files.
_joist() {
    local word=${COMP_WORDS[COMP_CWORD]} choices
    COMPREPLY=()
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help 2>/dev/null |
            sed -n 's/^  \(-[^ =]*\).*/\1/p' | tr , ' ')
    elif ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}
complete -o default -F _joist joist
