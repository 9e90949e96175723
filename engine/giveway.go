package engine

import (
	"slices"
	"time"
)

// This file keeps a slow template that can only warn from causing refusals. The requests that wait for it
// take the room of new ones, and its first turns take the workers that the other constraints need.

// losesTurn reports whether a constraint's tasks go straight to its template's queue.
func (r *review) losesTurn(tasks []task, now time.Time) bool {
	if r.shared == nil || !tasks[0].constraint.Template.queue.BackedUp() || slices.ContainsFunc(tasks, r.couldDeny) {
		return false
	}
	late := now.Sub(r.ticket.Received) > r.ticket.BeginBy.Sub(r.ticket.Received)/4
	return late || r.shared.isCrowded()
}

// losesPlace reports whether a constraint's tasks are given up rather than queued.
// A template that calls out has no backlog, since all its evaluations wait side by side.
func (r *review) losesPlace(tasks []task) bool {
	c := tasks[0].constraint
	return r.shared != nil && r.shared.isCrowded() && (c.callsOut || c.Template.queue.BackedUp()) && !slices.ContainsFunc(tasks, r.couldDeny)
}

func (s *shared) isCrowded() bool {
	crowded := s.crowded.Load()
	return crowded != nil && (*crowded)()
}

// couldDeny goes by actions and the mode alone.
func (r *review) couldDeny(t task) bool {
	if r.warnOnly {
		return false
	}
	scratch := review{settings: r.settings, options: r.options, result: &Result{}}
	return scratch.add(&t, "").Action == Deny
}
