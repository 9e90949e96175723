// Package evaluator is what a review knows of a template's code. Compiled Rego,
// OPA's interpreter and CEL each implement it.
package evaluator

import (
	"context"
	"sync"

	"github.com/wicket-policy/wicket/engine/internal/basis"
	"github.com/wicket-policy/wicket/engine/internal/schedule"
	"github.com/wicket-policy/wicket/engine/internal/share"
	"github.com/wicket-policy/wicket/engine/internal/value"
)

// Evaluator is a template's code with the parameters of one constraint. It is safe for concurrent use.
type Evaluator interface {
	// Eval reviews one object. When time runs out the error wraps context.DeadlineExceeded,
	// and when others hold the memory it is schedule.ErrNoRoom.
	Eval(ctx context.Context, in Input) ([]Violation, error)
}

// Tracer is an Evaluator that can show its steps.
type Tracer interface {
	// Trace evaluates, and returns the steps and what the code printed, as far as it came.
	Trace(ctx context.Context, in Input) (trace, prints string, err error)
}

// Input is what one evaluation reads.
type Input struct {
	// Review is Rego's input.review, and Inventory its data.inventory.
	Review, Inventory value.Value
	Limits            schedule.Limits
	// Prepared, if set, is shared by all evaluations of the Review.
	Prepared *Prepared
	// Recorder is told what the evaluation reads of Inventory.
	Recorder basis.Recorder
}

// Violation is one result of an evaluation.
type Violation struct {
	Message string
	// Details is undefined for CEL. For Rego it is an empty object unless the template set it.
	Details value.Value
	// Failed says that the message is an error, not the template's verdict.
	Failed bool
}

// Prepared keeps what evaluators make of a review: the one other form of it, and the values that templates have in common.
type Prepared struct {
	once sync.Once
	form any

	// Share lets those values be kept, which takes memory for as long as the review.
	Share  bool
	values share.Values
}

// Shared returns nil unless templates may share values.
func (p *Prepared) Shared() *share.Values {
	if p == nil || !p.Share {
		return nil
	}
	return &p.values
}

// Prepare returns what build makes of the review, and calls it once for all that share in.Prepared.
func Prepare[Form any](in Input, build func(review value.Value) Form) Form {
	if in.Prepared == nil {
		return build(in.Review)
	}
	in.Prepared.once.Do(func() { in.Prepared.form = build(in.Review) })
	return in.Prepared.form.(Form)
}
