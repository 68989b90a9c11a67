# Copies a manual page, with the Markdown tables of keys that `run` prints in place of its @KEYS@.

function row(line, heading,    cells, count) {
    count = split(substr(line, 3, length(line) - 4), cells, " [|] ")
    if (heading) {
        sub(/^Key/, "Keys", cells[1])
        if (cells[1] != "Keys")
            print ".SS " roff(cells[1])
        return
    }
    print ".TP\n" roff(cells[1]) " (" roff(cells[2]) ")"
    print roff(cells[count]) (count == 4 && cells[3] == "yes" ? " Live." : "")
}

function tables(    lines, count, i) {
    count = capture(run, lines)
    for (i = 1; i <= count; i++)
        if (lines[i] ~ /^\| /)
            row(lines[i], lines[i + 1] ~ /^\|-/)
}

BEGIN { title(5) }
$0 == "@KEYS@" { tables(); next }
{ print }
