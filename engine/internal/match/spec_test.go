package match

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/crds/v1alpha1"
)

func jsonNames(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func TestTheExemptionTypeHasEveryCriterion(t *testing.T) {
	if public, own := jsonNames(reflect.TypeFor[v1alpha1.Match]()), jsonNames(reflect.TypeFor[Spec]()); !slices.Equal(public, own) {
		t.Errorf("v1alpha1.Match has %v, and Spec %v", public, own)
	}
}
