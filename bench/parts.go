package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wicket-policy/wicket/bench/internal/audit"
	"github.com/wicket-policy/wicket/bench/internal/budgets"
	"github.com/wicket-policy/wicket/bench/internal/inprocess"
	"github.com/wicket-policy/wicket/bench/internal/overtls"
)

// part is what ONLY picks. It gives either rows for the table of the work in process, or a table of its own.
type part struct {
	name  string
	rows  func(context.Context) ([]inprocess.Row, error)
	table func(context.Context, io.Writer) error
	// needs has the values of the variables of make bench without which it cannot run.
	needs needs
	// peer is the binary that it was given to compare with, if any.
	peer string
}

type needs map[string]string

func (o options) parts(pod []byte, library inprocess.Library) []part {
	engine := inprocess.Config{Wicket: o.wicket, Gator: o.gator, Pod: pod, Library: library, Duration: o.duration, Size: o.size}
	servers := overtls.Config{
		Wicket: o.wicket, Gatekeeper: o.gatekeeper, Kyverno: o.kyverno, KyvernoCRDs: o.kyvernoCRDs,
		Pod: pod, Library: library.Policies(), Duration: o.duration, Size: o.size,
	}
	// The built-ins do not run in Gatekeeper.
	var forGatekeeper needs
	if o.gatekeeper != "" {
		forGatekeeper = needs{"LIBRARY": o.library}
	}
	return []part{
		{name: "rego", rows: engine.AgainstStock},
		{name: "templates", rows: engine.EachTemplate, needs: needs{"LIBRARY": o.library}},
		{name: "unmatched", rows: engine.Unmatched},
		{name: "scale", rows: engine.Scale},
		{name: "gator", rows: engine.AgainstGator, peer: o.gator, needs: needs{"GATOR": o.gator, "LIBRARY": o.library}},
		{name: "burst", table: servers.Burst},
		{name: "churn", table: servers.Churn},
		{name: "budgets", table: func(ctx context.Context, out io.Writer) error {
			return budgets.Run(ctx, o.wicket, o.size.Nodes, o.size.Creates, out)
		}},
		{name: "audit", table: func(ctx context.Context, out io.Writer) error {
			return audit.Run(ctx, audit.Config{Wicket: o.wicket, Pods: o.pods, Command: true, Rest: o.rest, Out: out})
		}},
		{name: "mutation", table: servers.Mutation},
		{name: "tls", table: servers.Validation, peer: o.gatekeeper, needs: forGatekeeper},
		{name: "native", table: servers.AgainstNative, needs: needs{"LIBRARY": o.library}},
		{name: "kyverno", table: servers.AgainstKyverno, peer: o.kyverno, needs: needs{"KYVERNO": o.kyverno, "KYVERNO_CRDS": o.kyvernoCRDs, "LIBRARY": o.library}},
	}
}

// lack returns nil if the part can run.
func (p part) lack() error {
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(p.needs)), func(variable string) bool { return p.needs[variable] != "" })
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the part %s needs %s", p.name, strings.Join(missing, " and "))
}

// pick leaves out a part that cannot run, unless ONLY or its peer asks for it. That is an error.
func pick(parts []part, only string) (picked, leftOut []part, err error) {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return nil, nil, fmt.Errorf("ONLY: %w", err)
	}
	for _, p := range parts {
		switch lack := p.lack(); {
		case !pattern.MatchString(p.name):
		case lack == nil:
			picked = append(picked, p)
		case only == "" && p.peer == "":
			leftOut = append(leftOut, p)
		default:
			return nil, nil, lack
		}
	}
	if picked == nil {
		return nil, nil, fmt.Errorf("ONLY: %q matches none of the parts %s", only, names(parts))
	}
	return picked, leftOut, nil
}

func names(parts []part) string {
	var all []string
	for _, p := range parts {
		all = append(all, p.name)
	}
	return strings.Join(all, ", ")
}
