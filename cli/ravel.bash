# Bash completion for ravel.

_ravel() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    case $before in
    --decimal) choices="comma point" ;;
    --separator) choices="tab space" ;;
    --encoding) choices="cp1252 latin1 utf-16" ;;
    --time | --rtol | --atol) compopt +o default ;;
    help) choices=$("$1" help | sed -n '/^Example/,$ s/^  //p') ;;
    *)
        if [[ $word == -* ]]; then
            choices="-f -o --json --time --rtol --atol --header --no-header --decimal --keep-empty-rows
                     --skip-empty-rows --skip --row-names --keep-totals --skip-totals
                     --separator --encoding --as-stored --native --linked --name --help --version"
        elif ((COMP_CWORD == 1)); then
            choices="explain compile info diff convert help"
        fi
        ;;
    esac
    # With no match, bash completes file names, also after NAME=.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _ravel ravel
