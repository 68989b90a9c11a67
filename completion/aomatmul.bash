# Bash completion for every aomatmul program. All that it offers comes from the program itself:
# commands, options and operands from --help, keys from `aomatmuld --keys`, and loops from the daemon.

# Offers what starts like the current word, among the lines of standard input.
_aomatmul_offer() {
    local word
    while IFS= read -r word; do
        [[ $word && $word == "$cur"* ]] && COMPREPLY+=("$word")
    done
}

# A daemon with a stuck loop may never answer.
_aomatmul_ask() {
    timeout 1 "$program" ${socket:+-s "$socket"} "$@" 2>/dev/null
}

# What may stand for a word of a synopsis.
_aomatmul_value() {
    case $1 in
    LOOP) _aomatmul_offer < <(_aomatmul_ask status --prometheus |
        sed -n 's/.*[{,]loop="\([^"]*\)".*/\1/p' | sort -u) ;;
    KEY) _aomatmul_offer < <("${program%-ctl}d" --keys 2>/dev/null |
        awk -F ' [|] ' '$3 == "yes" { gsub(/[|` ]/, "", $1); print $1 }') ;;
    STREAM) _aomatmul_offer < <("${program%-*}-ctl" --json stream list 2>/dev/null |
        grep -o '"name": *"[^"]*"' | cut -d'"' -f4) ;;
    [a-z]*) _aomatmul_offer <<<"${1//|/$'\n'}" ;;
    DIR) _filedir -d ;;
    *) _filedir ;;
    esac
}

# The options of a help text and of a command's synopsis, one a line, each with its value's name.
_aomatmul_options() {
    local head='-[-A-Za-z0-9]+(, -[-A-Za-z0-9]+)*( [A-Z][^ ]*)?'
    grep -oE "^ {2,6}$head" <<<"$1" | sed -E 's/^ +//; s/^([^ ]+), ([^ ]+)(.*)/\1\3\n\2\3/'
    grep -oE -- '--[-a-z]+( [^] -][^] ]*)?' <<<"$2"
}

# _aomatmul_operand SYNOPSIS N: a last group such as "[KEY FILE...]" repeats for ever.
_aomatmul_operand() {
    local text=${1%% -*} names group=()
    text=${text%% \[-*}
    [[ $text =~ \[([^]]*)\.\.\.\]$ ]] && read -ra group <<<"${BASH_REMATCH[1]}"
    read -ra names <<<"${text//[].[]/}"
    if (($2 < ${#names[@]})); then
        _aomatmul_value "${names[$2]}"
    elif ((${#group[@]})); then
        _aomatmul_value "${group[($2 - ${#names[@]}) % ${#group[@]}]}"
    elif [[ $text == *... ]]; then
        _filedir
    fi
}

_aomatmul() {
    local cur prev words cword split
    _init_completion -s || return
    local program=${words[0]/#\~\//$HOME/} help commands options socket operands=() i
    help=$("$program" --help 2>/dev/null) || return
    commands=$(sed -n '/^Example/q; s/^  \([a-z]\)/\1/p' <<<"$help" | sed '/^stream /s/NAME/STREAM/')
    options=$(_aomatmul_options "$help")

    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        -s | --socket) socket=${words[i + 1]} ;;&
        --socket=*) socket=${words[i]#*=} ;;
        -[-a-zA-Z]*) [[ $'\n'$options == *$'\n'"${words[i]} "* ]] && ((++i)) ;;
        *)
            operands+=("${words[i]}")
            # Its commands are kept for as long as a word tells them apart.
            [[ $commands == *$'\n'* ]] || continue
            commands=$(awk -v n=${#operands[@]} -v word="${words[i]}" '$n == word' <<<"$commands")
            [[ $commands ]] || return
            options=$(_aomatmul_options "$("$program" "${operands[0]}" --help)" "$commands")
            ;;
        esac
    done

    local value
    value=$(awk -v option="$prev" '$1 == option && NF > 1 { print $2; exit }' <<<"$options")
    if [[ $value ]]; then
        _aomatmul_value "$value"
    elif [[ $cur == -* || ! $commands ]]; then
        _aomatmul_offer < <(cut -d' ' -f1 <<<"$options" | grep -- '^--' | sort -u)
    elif [[ $commands == *$'\n'* ]]; then
        _aomatmul_offer < <(cut -d' ' -f$((${#operands[@]} + 1)) <<<"$commands" | sort -u)
    else
        _aomatmul_operand "$commands" ${#operands[@]}
    fi
}

complete -F _aomatmul @PROGRAMS@
