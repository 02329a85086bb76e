# Text that stays text in a manual page.
function roff(text,    safe, i, letter) {
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        safe = safe (letter == "\\" ? "\\e" : letter == "-" ? "\\-" : letter == "'" ? "\\(aq" : letter)
    }
    return "\\&" safe
}

function title(page, section, what) {
    printf ".TH \"%s\" %d \"\" \"%s\" \"Roster\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", toupper(page), section, version,
        page, substr(roff(what), 3)
}
