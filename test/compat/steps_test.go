package compat

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/wicket-policy/wicket/features"
	"github.com/wicket-policy/wicket/test/testcluster"
)

// TestSteps runs a spec that uses every step of the release. A step's pattern may change, if it still takes those lines.
func TestSteps(t *testing.T) {
	binary := testcluster.Binary(t)
	eachRelease(t, func(t *testing.T, r release) { r.passesSpec(t, binary) })
}

// TestStepsOfTheComingRelease keeps its input ready to be recorded.
func TestStepsOfTheComingRelease(t *testing.T) {
	coming := release{dir: "."}
	requireEveryStep(t, string(coming.read(t, "input/specs/steps.feature")))
	coming.passesSpec(t, testcluster.Binary(t))
}

func (r release) passesSpec(t *testing.T, binary string) {
	t.Helper()
	if out, status := r.wicket(t, binary, "spec", "input/specs"); status != 0 {
		t.Errorf("the release's spec fails:\n%s", out)
	}
}

func requireEveryStep(t *testing.T, feature string) {
	var list strings.Builder
	godog.TestSuite{ScenarioInitializer: features.Steps(), Options: &godog.Options{Format: "progress", ShowStepDefinitions: true, Output: &list}}.Run()
	patterns := regexp.MustCompile(`\^(.*)\$`).FindAllStringSubmatch(list.String(), -1)
	if len(patterns) == 0 {
		t.Fatalf("godog lists no step:\n%s", &list)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^ +(?:Given|When|Then|And) ` + pattern[1] + `$`).MatchString(feature) {
			t.Errorf("add a use of this step to input/specs/steps.feature: %s", pattern[1])
		}
	}
}
