package fieldpath

import (
	"slices"
	"testing"
)

func TestTextRoundTrips(t *testing.T) {
	for text, path := range map[string]Path{
		"":                               nil,
		"spec.containers[0].name":        New("spec", "containers").Index(0).Key("name"),
		`metadata.annotations["a.b/c"]`:  New("metadata", "annotations", "a.b/c"),
		`limits.ephemeral-storage`:       New("limits", "ephemeral-storage"),
		`data["1"][""]["a\"]"].x`:        New("data", "1", "", `a"]`, "x"),
		"spec.patch#containers[1]":       New("spec", "patch").Document(0).Key("containers").Index(1),
		"raw.data#2#spec.data#kind":      New("raw", "data").Document(2).Key("spec", "data").Document(0).Key("kind"),
		`note#["{{PLACEHOLDER}}"][0][1]`: New("note").Document(0).Key("{{PLACEHOLDER}}").Index(0).Index(1),
	} {
		if got := path.String(); got != text {
			t.Errorf("String() = %s, want %s", got, text)
		}
		if got, err := Parse(text); err != nil || !slices.Equal(got, path) {
			t.Errorf("Parse(%s) = %#v, %v", text, got, err)
		}
	}
}

func TestParseRefusesMalformedPaths(t *testing.T) {
	for _, text := range []string{"a[", "a[x]", "a[-1]", `a["b`, `a["b"`, "a..b", "a.", "a b"} {
		if path, err := Parse(text); err == nil {
			t.Errorf("Parse(%s) = %#v, want an error", text, path)
		}
	}
}

func TestExtendingLeavesThePathAlone(t *testing.T) {
	base := New("a", "b", "c")[:2]
	first, second := base.Key("x"), base.Index(1)
	if first.String() != "a.b.x" || second.String() != "a.b[1]" {
		t.Errorf("got %v and %v", first, second)
	}
}
