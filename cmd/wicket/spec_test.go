package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSpecExitStatus(t *testing.T) {
	const scenario = "Feature: f\nScenario: s\nWhen I create:\n\"\"\"\n{apiVersion: v1, kind: Secret, metadata: {name: a}}\n\"\"\"\nThen "
	for _, test := range []struct {
		feature, format, want string
		status                int
	}{
		{scenario + "the request is allowed because no constraint matches", "pretty", "1 passed", 0},
		{scenario + "the request is allowed", "junit", "<failure message=", 1},
		{"Feature: f", "pretty", "no scenario", 2},
	} {
		file := filepath.Join(t.TempDir(), "a.feature")
		if err := os.WriteFile(file, []byte(test.feature), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		status := run(t.Context(), []string{"spec", "-o", test.format, file}, strings.NewReader(""), &out, &out)
		if status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("want status %d and %q, got %d and\n%s", test.status, test.want, status, out.String())
		}
	}
}
