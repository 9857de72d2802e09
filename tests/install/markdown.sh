# shellcheck shell=bash
# Reads the README and the manual, so that the checks take their commands and code from the page.

# Usage: query PAGE XPATH    Evaluates XPATH on the page's syntax tree.
query() {
    cmark --to xml "$1" | sed 's/ xmlns="[^"]*"//' | xmllint --nonet --xpath "$2" -
}

# Usage: each PAGE NODES [PATH]    Prints the text at PATH of each node, ended by a NUL.
each() {
    local i count
    count=$(query "$1" "count($2)")
    for ((i = 1; i <= count; i++)); do
        printf '%s\0' "$(query "$1" "string(($2)[$i]/${3:-.})")"
    done
}

# Usage: command_in PAGE START    Prints the one line of code that starts so, inline or in a block.
command_in() {
    each "$1" "//*[self::code or self::code_block][contains(., '$2')]" | tr '\0' '\n' |
        awk -v start="$2" 'index($0, start) == 1 { print; found++ } END { exit found != 1 }' && return
    echo "$1 must have exactly one command that starts with: $2" >&2
    return 1
}

# Usage: follow PAGE HEADING    Does what the blocks under the heading say, in the current folder.
#
# A block is a file if the paragraph before it starts with a name in code type. Otherwise `sh` is
# commands, and `text` is what the last commands printed, with which the section must end.
follow() {
    local blocks="//code_block[preceding::heading[1] = //heading[text = '$2']]"
    local bodies languages files i printed='' compared=false
    mapfile -d '' bodies < <(each "$1" "$blocks")
    mapfile -d '' languages < <(each "$1" "$blocks" @info)
    mapfile -d '' files < <(each "$1" "$blocks" 'preceding-sibling::*[1]/*[1][self::code]')
    printed=$PWD/printed
    for i in "${!bodies[@]}"; do
        compared=false
        if [[ ${files[i]} ]]; then
            mkdir -p "$(dirname "${files[i]}")"
            echo "${bodies[i]}" >"${files[i]}"
        elif [[ ${languages[i]} == sh ]]; then
            eval "${bodies[i]}" >"$printed"
        elif [[ ${languages[i]} == text ]]; then
            diff -u - "$printed" <<<"${bodies[i]}"
            compared=true
        else
            echo "$1: block $((i + 1)) under '$2' names no file" >&2
            return 1
        fi
    done
    $compared && return
    echo "$1: '$2' does not end with what is printed" >&2
    return 1
}
