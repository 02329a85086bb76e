# Turns docs/configuration.md into roster.conf(5). A table's row becomes a paragraph under its first cell.

function inline(text,    label, pieces, n, i, all) {
    while (match(text, /\[[^\]\[]*\]\([^)]*\)/)) {
        label = substr(text, RSTART + 1, RLENGTH)
        text = substr(text, 1, RSTART - 1) substr(label, 1, index(label, "](") - 1) substr(text, RSTART + RLENGTH)
    }
    n = split(text, pieces, "`")
    for (i = 1; i <= n; i++)
        all = all (i % 2 ? roff(pieces[i]) : "\\fB" roff(pieces[i]) "\\fR")
    return all
}

function enter(kind) {
    if (kind != state)
        printf "%s%s", state == "code" ? ".fi\n" : "", kind == "code" ? ".PP\n.nf\n" : kind == "prose" ? ".PP\n" : ""
    state = kind
}

/^# / { title("roster.conf", 5, "the configuration of a Roster cluster"); print ".SH DESCRIPTION"; next }
/^##+ / { enter("heading"); sub(/^#+ /, ""); print ".SH " inline($0); next }
/^    / { enter("code"); print roff($0); next }
/^$/ { if (state == "code") print ""; else state = ""; next }
/^\|[-|: ]+$/ { next }

/^\|/ {
    gsub(/\\\|/, "/")
    n = split($0, cells, / *\| */) - 1
    if (state != "table") {
        enter("table")
        split($0, headings, / *\| */)
        next
    }
    printf ".TP\n%s\n%s\n", inline(cells[2]), inline(cells[n])
    for (i = 3; i < n; i++)
        print "(" headings[i] ": " inline(cells[i]) ")"
    next
}

{ enter("prose"); sub(/^ +/, ""); print inline($0) }

END { enter("end"); print ".SH SEE ALSO\n.BR roster (1),\n.BR roster\\-config (1),\n.BR roster\\-import (1)" }
