package engine

import (
	"errors"
	"slices"
	"testing"
)

func TestLargeWorkflowsShareOneBudget(t *testing.T) {
	c := newCrowd()
	enter := func(bytes int) (func(), error) {
		_, leave, err := c.enter(t.Context(), func() ([]*subject, error) {
			return slices.Repeat([]*subject{{}}, bytes/bytesPerSubject), nil
		})
		return leave, err
	}
	leave, err := enter(2 * maxImpliedBytes)
	if err != nil {
		t.Fatalf("the only one got %v", err)
	}
	if _, err := enter(2 * fewImpliedBytes); !errors.Is(err, ErrBusy) {
		t.Errorf("a large one beside it got %v", err)
	}
	if _, err := enter(fewImpliedBytes); err != nil {
		t.Errorf("a small one beside it got %v", err)
	}
	if leave(); c.bytes.Load() != 0 {
		t.Errorf("%d bytes were not given back", c.bytes.Load())
	}
}
