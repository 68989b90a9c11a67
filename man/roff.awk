# What help.awk and keys.awk share. Both are given `page`, `version`, `date`, and a command to `run`.

function fail(why) {
    print page ": " why >"/dev/stderr"
    exit 1
}

# Reads a command's output into lines[1..], and returns how many there are.
function capture(command, lines,    count, line) {
    split("", lines)
    while ((command | getline line) > 0)
        lines[++count] = line
    if (close(command) != 0 || count == 0)
        fail("`" command "` has failed")
    return count
}

function title(section) {
    print ".TH " toupper(page) " " section " " date " \"aomatmul " version "\" \"aomatmul manual\""
    # A hyphenated option or key could not be searched for or pasted.
    print ".nh\n.ad l"
}

# Puts what lies between each two marks in bold.
function embolden(text, mark,    parts, count, i) {
    count = split(text, parts, mark)
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text (i % 2 ? "\\fR" : "\\fB") parts[i]
    return text
}

# By characters, since awks disagree about a backslash in gsub's replacement.
function roff(text,    out, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\\" ? "\\e" : c == "-" ? "\\-" : c == "'" ? "\\(aq" : c)
    }
    return (out ~ /^\./ ? "\\&" : "") embolden(embolden(out, "`"), "[*][*]")
}

# A command line, with what is typed as it stands in bold, and what is to be replaced in italics.
function synopsis(text,    out, word) {
    while (match(text, /[-A-Za-z][-A-Za-z0-9]*/)) {
        word = substr(text, RSTART, RLENGTH)
        out = out substr(text, 1, RSTART - 1) (word ~ /^[A-Z]/ ? "\\fI" : "\\fB")
        text = substr(text, RSTART + RLENGTH)
        out = out roff(word) "\\fR"
    }
    return out text
}
