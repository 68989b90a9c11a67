# Writes a program's manual page from its --help, and from that of each command with one of its own.
# `others` lists the pages to refer to. A help text has these kinds of line:
#
#     Usage: ...                    first
#     Prose                         whose first sentence is also the page's summary
#       command OPERANDS            its meaning follows on a line that is indented further
#       -o, --option VALUE  meaning which may go on likewise
#         a formula                 kept as it is
#     Exit status: ...
#     Example...                    kept as it is, with all that follows

function trimmed(text) {
    sub(/^ +/, "", text)
    return text
}

function indent(text) {
    return length(text) - length(trimmed(text))
}

# Goes on to a part of the page. A command's help stays within its one section.
function enter(name) {
    if (!within_command && name != part) {
        print ".SH " name
        kind = "heading"
    }
    part = name
}

# Goes on to a kind of text: "prose", "entry", "verbatim", or none.
function begin(new) {
    if (new == kind || (kind == "heading" && new == ""))
        return
    if (kind == "verbatim")
        print ".EE\n.nh"
    if (kind != "heading" && (new == "prose" || new == "verbatim"))
        print ".PP"
    if (new == "verbatim")
        print ".EX"
    kind = new
}

function entry(name, head, meaning) {
    begin("")
    enter(name)
    begin("entry")
    print ".TP\n" synopsis(head)
    if (meaning != "")
        print roff(meaning)
}

function option(line,    size) {
    match(line, /^-[-A-Za-z0-9]+(, -[-A-Za-z0-9]+)*( [A-Z[][^ ]*)?/)
    size = RLENGTH
    entry("OPTIONS", substr(line, 1, size), trimmed(substr(line, size + 1)))
}

function command(line,    words) {
    entry("COMMANDS", line, "")
    split(line, words, " ")
    if (!within_command && commands[command_count] != words[1])
        commands[++command_count] = words[1]
}

function prose(line, next_line) {
    if (sub(/^Exit status: /, "", line)) {
        begin("")
        enter("\"EXIT STATUS\"")
    } else if (line ~ /:$/ && next_line ~ /^  [a-z]/) {
        enter("COMMANDS")
    } else if (part == "OPTIONS") {
        enter("NOTES")
    }
    # Help texts start a line where they start a new point.
    if (kind == "prose" && previous ~ /\.$/)
        print ".br"
    begin("prose")
    print roff(previous = line)
}

function example(line) {
    if (part != "EXAMPLES") {
        begin("")
        enter("EXAMPLES")
        if (!within_command)
            sub(/^Example: /, "", line)
    }
    begin("verbatim")
    print roff(line)
}

function body(lines, count,    i, line, depth) {
    for (i = 2; i <= count; i++) {
        line = lines[i]
        if (line ~ /^Example/ || part == "EXAMPLES") {
            example(line)
        } else if (line == "") {
            begin("")
        } else if (line ~ /^ +-/ && indent(line) <= 6) {
            if (!within_command || !(line in common))
                option(trimmed(line))
            depth = indent(line)
        } else if (kind == "entry" && indent(line) > depth) {
            print roff(trimmed(line))
        } else if (line ~ /^  [a-z]/) {
            command(trimmed(line))
            depth = 2
        } else if (line ~ /^ /) {
            begin("verbatim")
            print roff(line)
        } else {
            prose(line, lines[i + 1])
        }
    }
    begin("")
}

function summary(lines, count,    i, text) {
    for (i = 2; i <= count && !match(text, /[.:] /); i++)
        if (lines[i] ~ /^[^ ]/)
            text = text lines[i] " "
    if (!match(text, /[.:] /))
        fail("--help has no sentence that says what the program does")
    return tolower(substr(text, 1, 1)) substr(text, 2, RSTART - 2)
}

function usage(line) {
    if (!sub(/^Usage: /, "", line))
        fail("--help does not start with \"Usage: \"")
    return synopsis(line)
}

function describe_command(name,    lines, count) {
    count = capture(run " " name " --help", lines)
    if (lines[1] == help[1])
        return
    print ".SH \"THE COMMAND " roff(toupper(name)) "\"\n" usage(lines[1])
    part = ""
    body(lines, count)
}

function see_also(    pages, count, i, list) {
    count = split(others, pages, " ")
    for (i = 1; i <= count; i++)
        if (pages[i] != page ".1" && match(pages[i], /\.[0-9]$/))
            list = list (list ? ",\n" : "") ".BR " roff(substr(pages[i], 1, RSTART - 1)) \
                   " (" substr(pages[i], RSTART + 1) ")"
    print ".SH \"SEE ALSO\"\n" list "\n.PP\nThe whole manual is in\n.IR @DOCDIR@ ."
}

BEGIN {
    help_count = capture(run " --help", help)
    for (n = 1; n <= help_count; n++)
        common[help[n]]
    title(1)
    print ".SH NAME\n" roff(page " - " summary(help, help_count))
    print ".SH SYNOPSIS\n" usage(help[1])
    enter("DESCRIPTION")
    body(help, help_count)
    within_command = 1
    for (n = 1; n <= command_count; n++)
        describe_command(commands[n])
    see_also()
}
