# METADATA
# description: Recognises what Go's fmt and text/template, and so Helm, leave behind when they go wrong.
package lib.residue

# METADATA
# description: Every residue holds one of these, so a string without any needs no further look.
signs := ["%!", "<no value>", "<nil>", "map[", "e+", "{{"]

kinds := {
	"format": {
		"name": "the residue of a failed printf",
		"fix": `make the verb and the value agree; Helm reads numbers in values files as floats, so pipe them through int`,
	},
	"noValue": {
		"name": "the mark that a Go template prints for a missing key",
		"fix": "set the missing key, or give it a default in the template",
	},
	"nil": {
		"name": "the mark that Go prints for an unset value",
		"fix": "set the value, or give it a default in the template",
	},
	"map": {
		"name": "a map as Go prints it",
		"fix": "render the map with toYaml or toJson, or pick one of its keys",
	},
	"float": {
		"name": "a large number that Helm printed as a float",
		"fix": "quote the number in the values file, or pipe it through int64",
	},
	"unrendered": {
		"name": "a Helm expression that was never rendered",
		"fix": "render the manifest with Helm, and pass files and values that hold expressions through tpl",
	},
}

_format := `%!\S?\((?:(?:MISSING|BAD(?:INDEX|WIDTH|PREC)|NOVERB|<nil>)\)|(?:EXTRA |[\w.*\[\]{} ]+=)[^)\n]*\)?)`

# In Grafana's alert templates, .Values.A and .Values.B0 are the results of queries.
_helm := `\{\{-?\s*(?:[^{}\n]*[\s($])?\.(?:Values\.(?:[a-z_]|[A-Z]\d*[A-Za-z_])|(?:Release|Chart)\.\w)[^{}\n]*\}\}`

# A line that compares with a residue or filters it mentions it on purpose.
_deliberate := concat("|", [
	`\s[=!]==?\s|[=!][=~]\s*\\*["'\x60]|\[ .* = .* \]`,
	`\b(?:grep|sed|awk|eq|ne|replace|contains)\s`,
	`(?i:contains|includes|replace|index|match|equal|trim|split|prefix|suffix|(?:starts|ends)with|compile|sub)\w*\(`,
	`\b(?:if|elif|while|assert)\s.*["']\s(?:not\s)?in\s|^\s*case\s+["'].*:\s*$`,
])

# METADATA
# description: >-
#   The first residue of each kind in a text. The context is "name" for an image or a label, where a + is illegal,
#   "template" for what is to be rendered later, or else "text".
find(text, context) := {kind: matches[0] |
	some kind, pattern in _patterns(text, context)
	matches := [match[count(match) - 1] |
		some line in split(text, "\n")
		some match in regex.find_all_string_submatch_n(pattern, line, 1)
		not _on_purpose(kind, line)
	]
}

_on_purpose(_, line) if regex.match(`^\s*(?:#|//)`, line)

_on_purpose(kind, line) if {
	kind != "unrendered"
	regex.match(_deliberate, line)
	not _is_damage(kind, line)
}

# A printf residue that shows a value is no pattern to search for.
_is_damage("format", line) if regex.match(`%!\S?\((?:EXTRA )?[\w.*\[\]{} ]+=`, line)

_patterns(text, context) := {kind: pattern |
	some [kind, sign, pattern] in [
		["format", "%!", _format],
		["noValue", "<no value>", `<no value>`],
		["nil", "<nil>", `(?:^|[:=/@]\s*["']?|[\w]-|^\s*-\s)(<nil>)`],
		["map", "map[", `(?:^|[:=]\s*["']?)(map\[(?:[^\s:\[\]]+:.*)?\])["',]*\s*$`],
		["float", "e+", `\d(?:\.\d+)?e\+\d\d`],
		["unrendered", "{{", _helm],
	]

	contains(text, sign)
	not _legitimate(kind, text, context)
}

_legitimate("float", _, context) if context != "name"

_legitimate("unrendered", _, "template")

# A file with a template's logic is meant to be rendered later, as a sidecar injector's is.
_legitimate("unrendered", text, _) if {
	contains(trim_space(text), "\n")
	regex.match(`\{\{-?\s*(?:if|range|with|define)\s`, text)
}
