// Package check reviews manifests, with every object as context for the others.
package check

import (
	"context"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/manifest"
	"github.com/wicket-policy/wicket/internal/parallel"
	"github.com/wicket-policy/wicket/internal/progress"
	"github.com/wicket-policy/wicket/internal/report"
)

// AddContext puts the objects of a set in the engine's inventory, over any of the same name.
func AddContext(e *engine.Engine, set *manifest.Set) {
	objects := make([]*engine.Object, 0, len(set.Documents))
	for _, doc := range set.Documents {
		if request := doc.Request(); request.Object != nil && request.SubResource == "" {
			objects = append(objects, doc.Object)
		}
	}
	e.UpdateInventory(objects, nil)
}

// Run reviews each object of a set. What could not be read or reviewed is in the
// report; an error means that ctx ended.
func Run(ctx context.Context, e *engine.Engine, set *manifest.Set, bar *progress.Bar) (*report.Report, error) {
	AddContext(e, set)
	collector := report.NewCollector(e.Policies())
	failures := make([]error, len(set.Documents))
	bar.Expect(len(set.Documents))
	parallel.Each(len(set.Documents), func(i int) {
		doc := set.Documents[i]
		var result *engine.Result
		if result, failures[i] = e.Review(ctx, doc.Request(), engine.ReviewOptions{Point: engine.Check}); failures[i] == nil {
			collector.Add(doc.Object.Ref(), result, doc)
		}
		bar.Add(1)
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	r := collector.Report()
	r.PassedOver = set.PassedOver
	for _, problem := range set.Problems {
		r.Errors = append(r.Errors, report.NewProblem(problem))
	}
	for i, err := range failures {
		if err != nil {
			r.Errors = append(r.Errors, report.NewProblem(reviewFailure(set.Documents[i], err)))
		}
	}
	return r, nil
}

func reviewFailure(doc *manifest.Document, err error) *manifest.Problem {
	return doc.Problem("", doc.Object.Ref().String()+" was not reviewed: "+err.Error())
}
