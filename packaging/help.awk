# Turns a command's --help into the `form` that is asked for.

function add_option(form_text, meaning,    words, n, i, flag, takes) {
    forms[++options] = form_text
    meanings[options] = meaning
    n = split(form_text, words, /,? +/)
    for (i = 1; i <= n; i++) {
        flag = words[i]
        sub(/(=|\[).*/, "", flag)
        if (flag !~ /^--?[A-Za-z0-9][A-Za-z0-9_-]*$/ || flag in known)
            continue
        known[flag] = 1
        flags[++flag_count] = flag
        flag_meanings[flag_count] = meaning
        takes = form_text ~ /--/ ? form_text ~ /[a-z0-9]=/ : i < n && words[i + 1] !~ /^(-|\[)/
        flag_values[flag_count] = !takes ? "" : form_text ~ /DIR/ ? "_files -/" : form_text ~ /FILE|PATH/ ? "_files" : " "
    }
}

function add_verbs(usage,    words, choices, n, i) {
    split(usage, words, " ")
    n = words[1] == "roster" ? split(words[3], choices, "|") : 0
    for (i = 1; i <= n; i++)
        if (choices[i] ~ /^[a-z-]+$/ && choices[i] !~ /^-/)
            verbs = verbs (verbs ? " " : "") choices[i]
}

function add_body(kind, text) {
    if (kind != last_kind)
        body = body (last_kind == "block" ? ".fi\n" : "") (kind == "block" ? ".PP\n.nf\n" : kind == "prose" ? ".PP\n" : "")
    body = body text
    last_kind = kind
}

function quoted(text,    pieces, n, i, all) {
    n = split(text, pieces, "'")
    for (i = 1; i <= n; i++)
        all = all (i > 1 ? "'\\''" : "") pieces[i]
    return "'" all "'"
}

function zsh_arguments(    i, meaning, spec) {
    spec = "_arguments"
    for (i = 1; i <= flag_count; i++) {
        meaning = flag_meanings[i]
        gsub(/\[|\]|:|\\/, "\\\\&", meaning)
        spec = spec " \\\n    " quoted("*" flags[i] (flag_values[i] != "" && flags[i] ~ /^--/ ? "=" : "") "[" meaning "]" \
            (flag_values[i] != "" ? ":value:" flag_values[i] : ""))
    }
    return spec (verbs ? " \\\n    " quoted("1:command:(" verbs ")") : "") " \\\n    '*:file:_files'"
}

/^SGE [0-9.]+$/ { next }

/^Usage: / || (in_usage && /^       [^ ]/) {
    usage = substr($0, 8)
    if (/^Usage: / && synopsis)
        add_body("heading", ".SS As Grid Engine's\n")
    synopsis = synopsis (synopsis ? ".br\n" : "") roff(usage) "\n"
    add_verbs(usage)
    in_usage = 1
    next
}

{ in_usage = 0 }

/^$/ { add_body("gap", ""); next }

/^ +-[A-Za-z0-9-]/ && !/^         / {
    line = $0
    sub(/^ +/, "", line)
    if (!match(line, /^(-., )?--[^ ]+ /) && !match(line, /^.*[^ ]  /))
        match(line, /^[^ ]+( [^ ]+)?/)
    meaning = substr(line, RLENGTH + 1)
    line = substr(line, 1, RLENGTH)
    sub(/ +$/, "", line)
    sub(/^ +/, "", meaning)
    add_option(line, meaning)
    add_body("option", ".TP\n\\fB" roff(line) "\\fR\n" roff(meaning) "\n")
    next
}

/^ / { add_body("block", roff($0) "\n"); next }

{ add_body("prose", roff($0) "\n") }

END {
    for (i = 1; i <= flag_count; i++)
        all_flags = all_flags (i > 1 ? " " : "") flags[i]
    add_body("gap", "")
    if (form == "page") {
        title(name, 1, summary)
        printf ".SH SYNOPSIS\n%s.SH DESCRIPTION\n%s.SH SEE ALSO\n.BR roster (1)\n", synopsis, body
    } else if (form == "entry") {
        printf ".TP\n.B %s\n%s\n", name, roff(summary)
    } else if (form == "zsh-name") {
        print "    " quoted(name ":" summary)
    } else if (form == "zsh") {
        print zsh_arguments()
    } else if (form == "bash") {
        handler = "_roster_" name
        gsub(/[^a-z_]/, "_", handler)
        printf "%s() {\n    [[ $2 != -* ]] || mapfile -t COMPREPLY < <(compgen -W %s -- \"$2\")\n}\n", handler, quoted(all_flags)
        printf "complete -o default -F %s %s\n", handler, name
    } else {
        print form == "verbs" ? verbs : all_flags
    }
}
