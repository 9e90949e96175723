# METADATA
# description: >-
#   Finds the values that a container gives to a flag or a variable. Each is a setting with a name and a field, and
#   either a value, which is private if it comes from the environment, or the mark unknown.
package lib.flags

# METADATA
# description: Every value of a flag in command and args, and in a script that they hand to a shell.
settings(spec, flag) := {setting |
	some list in ["command", "args"]
	some i, word in spec[list]
	contains(word, flag)
	some found in _in_word(spec, [list, i], word, flag)
	setting := object.union(_resolved(spec, found), {"name": concat("", ["--", flag])})
}

# METADATA
# description: The value of a variable, if the container's env sets it.
variable(spec, name) := object.union(_from_entry(spec.env[i]), {"name": name, "field": ["env", i, "value"]}) if {
	i := max([i | some i, entry in spec.env; entry.name == name])
}

_from_entry(entry) := {"unknown": true} if entry.valueFrom

else := {"unknown": true} if contains(entry.value, "$(")

else := {"value": object.get(entry, "value", ""), "private": true}

_in_word(spec, at, word, flag) := [_next_word(spec, at)] if {
	_spells(word, flag)
} else := [{"field": at, "value": substring(word, equals + 1, -1)}] if {
	equals := indexof(word, "=")
	equals > 0
	_spells(substring(word, 0, equals), flag)
} else := [_shell_word(at, match[1]) |
	_has_shell(spec)
	pattern := sprintf(`\s--?%s(?:=|(?:[ \t]|\\\n)+)("[^"]*"|'[^']*'|[^\s;&|]*)`, [replace(flag, ".", `\.`)])
	some match in regex.find_all_string_submatch_n(pattern, word, -1)
]

_spells(word, flag) if word in {concat("", ["-", flag]), concat("", ["--", flag])}

_next_word(spec, [list, i]) := {"field": [list, i + 1], "value": value} if {
	value := sprintf("%v", [spec[list][i + 1]])
} else := {"field": ["args", 0], "value": value} if {
	list == "command"
	value := sprintf("%v", [spec.args[0]])
} else := {"field": [list, i]}

_has_shell(spec) if {
	some list in ["command", "args"]
	some word in spec[list]
	regex.match(`^-[a-z]*c[a-z]*$`, word)
}

_shell_word(at, word) := {"field": at, "unknown": true} if regex.match(`[$\x60]`, word)

else := {"field": at, "value": trim(word, `"'`)}

# Kubernetes replaces $(NAME) with a variable.
_resolved(spec, found) := found if {
	not _refers(found)
} else := object.union(setting, {"field": found.field}) if {
	setting := variable(spec, regex.find_all_string_submatch_n(`^\$\(([^)]+)\)$`, found.value, 1)[0][1])
} else := {"field": found.field, "unknown": true}

_refers(found) if contains(found.value, "$(")
