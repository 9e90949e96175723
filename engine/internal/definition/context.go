package definition

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

const (
	syncAnnotation    = "metadata.gatekeeper.sh/requires-sync-data"
	contextAnnotation = "wicket.dev/context"
)

// Context returns the kinds that a template's annotations ask to have in the
// inventory. Of alternatives it returns all, as only a cluster knows which exist.
func Context(annotations value.Value) ([]schema.GroupVersionKind, error) {
	var kinds []schema.GroupVersionKind
	if text := annotations.Field(contextAnnotation).Str(); text != "" {
		if err := json.Unmarshal([]byte(text), &kinds); err != nil {
			return nil, fmt.Errorf("annotation %s: %w", contextAnnotation, err)
		}
	}
	for i, kind := range kinds {
		// Such a kind exists in no cluster, so the template would never see its context.
		if kind.Version == "" || kind.Kind == "" {
			return nil, fmt.Errorf(`annotation %s: entry %d needs a "version" and a "kind"`, contextAnnotation, i)
		}
	}
	var requirements [][]struct{ Groups, Versions, Kinds []string }
	// Gatekeeper enforces a template whatever this annotation holds, so one that
	// cannot be read asks for nothing. By convention its JSON stands in quotes.
	text := strings.Trim(annotations.Field(syncAnnotation).Str(), "\"\n ")
	if json.Unmarshal([]byte(text), &requirements) != nil {
		requirements = nil
	}
	for _, alternatives := range requirements {
		for _, a := range alternatives {
			for _, group := range a.Groups {
				for _, version := range a.Versions {
					for _, kind := range a.Kinds {
						kinds = append(kinds, schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
					}
				}
			}
		}
	}
	return kinds, nil
}
