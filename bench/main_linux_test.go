package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/audit"
	"github.com/wicket-policy/wicket/bench/internal/size"
	"github.com/wicket-policy/wicket/test/need"
	"github.com/wicket-policy/wicket/test/testcluster"
)

func TestMain(m *testing.M) {
	begin()
	os.Exit(m.Run())
}

func tiny() options {
	return options{
		duration: 150 * time.Millisecond, rest: 100 * time.Millisecond, pods: audit.Sizes{60},
		size: size.Set{Nodes: 100, Inventory: 50, Unmatched: 30, BurstPods: 64, BurstClients: 4, Creates: 20},
	}
}

// wantedRows has how each part's rows begin, in the notation of rowPattern.
func wantedRows() map[string][]string {
	each := func(names []string, rests ...string) (rows []string) {
		for _, name := range names {
			for _, rest := range rests {
				rows = append(rows, name+rest)
			}
		}
		return rows
	}
	webhook := []string{
		": throughput, 8 clients #/s #/s #×", ": processor time a request # ms ~ ms #×",
		": median latency, 1 client # ms ~ ms #×", ": p99 latency, 1 client # ms ~ ms #×",
		": peak memory # MB # MB #×", ": the same without the program's file # MB # MB #×",
	}
	return map[string][]string{
		"rego":      {"# built-in constraints on a Pod @ stock driver @ ~x faster"},
		"templates": each([]string{"PlainPod", "UniqueAlias, 50 objects"}, " @ stock driver @ ~x faster"),
		"unmatched": {"30 more constraints that do not match @ without them @ ~x the time"},
		"scale":     each([]string{"Built-ins on a Pod", "Built-ins on a ResourceQuota", "Built-ins on a Namespace"}, ", 100 Nodes and Namespaces @ a tenth @ ~x the time"),
		"burst":     each([]string{"0", "#"}, " 4 # ~ 0 ~", " 8 # ~ 0 ~"),
		"churn": each([]string{
			"100 Nodes, annotation patches", "100 Nodes, new labels and new Nodes", "100 Nodes in a Config, status updates",
			"50 Ingresses and a unique-host template, new hosts",
		}, " # ms # ms #× # KB # KB"),
		"budgets": {"10 @ 1.00× 0 ~", "100 @ #× 0 ~"},
		"audit": append(
			each([]string{"| 60 | # | built-ins | `serve --operation=audit`", "| 60 | # | built-ins | `serve --operation=audit,webhook`", "| 60 | # | built-ins | `wicket audit`"},
				" | # | ~ s | # s | # MB |"),
			"| 60 | | built-ins | then one Node change | | | # ms, #% of the scan | |"),
		"mutation": each([]string{"mutated Pod", "mutated 200 KB Pod"}, webhook...),
		"tls":      each([]string{"denied Pod", "allowed Pod", "200 KB Pod"}, webhook...),
		"native": {
			"Pod creates, 1 CEL policies (1 seen to deny) Wicket generated VAPs inlined VAPs no policy",
			"allowed Pod: CPU a create, all processes # ms # ms # ms # ms #× #×",
			"allowed Pod: the same above no policy ~ ms ~ ms ~ ms 0.00 ms ~× ~×",
			"allowed Pod: throughput, 8 clients #/s #/s #/s #/s #× #×",
			"allowed Pod: median latency, 1 client # ms # ms # ms # ms #× #×",
			"denied Pod: CPU a create, all processes # ms # ms # ms #× #×",
			"denied Pod: throughput, 8 clients #/s #/s #/s #× #×",
			"denied Pod: median latency, 1 client # ms # ms # ms #× #×",
		},
	}
}

// rowPattern takes # for a number above zero, @ for such a duration, and ~ for a number that noise or rounding can make zero or less.
func rowPattern(row string) *regexp.Regexp {
	const positive = `[\d.]*[1-9][\d.]*(e[+-]\d+)?`
	numbers := strings.NewReplacer("#", positive, "@", positive+`[nµm]?s`, "~", `-?[\d.]+(e[+-]\d+)?`, " ", " +")
	return regexp.MustCompile(`(?m)^ *` + numbers.Replace(regexp.QuoteMeta(row)))
}

func TestEachPartWithoutAPeerPrintsItsRows(t *testing.T) {
	wicket := testcluster.Binary(t)
	// The slow parts are the last, and should be the first to start.
	for _, p := range slices.Backward(tiny().parts(nil, nil)) {
		o := tiny()
		o.wicket, o.only = wicket, "^"+p.name+"$"
		if _, ok := p.needs["LIBRARY"]; ok {
			o.library = "testdata"
			delete(p.needs, "LIBRARY")
		}
		if p.lack() != nil {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			var out strings.Builder
			need.NoError(t, o.run(t.Context(), &out))
			t.Log(out.String())
			rows := wantedRows()[p.name]
			if len(rows) == 0 {
				t.Error("wantedRows lacks this part")
			}
			for _, row := range rows {
				if !rowPattern(row).MatchString(out.String()) {
					t.Errorf("no row is like %q", row)
				}
			}
		})
	}
}

func TestWhatCannotBeMeasuredFailsAtTheStart(t *testing.T) {
	self := need.Value(os.Executable())(t)
	for want, change := range map[string]func(*options){
		`"nothing" matches none of the parts rego, templates,`: func(o *options) { o.only = "nothing" },
		"ONLY: error parsing":                         func(o *options) { o.only = "(" },
		"the part native needs LIBRARY":               func(o *options) { o.only = "rego|native" },
		"the part gator needs GATOR and LIBRARY":      func(o *options) { o.only = "gator" },
		"the part gator needs LIBRARY":                func(o *options) { o.gator = self },
		"kyverno needs KYVERNO and KYVERNO_CRDS":      func(o *options) { o.only, o.library = "kyverno", "testdata" },
		`GATOR: exec: "testdata/gator"`:               func(o *options) { o.gator = "testdata/gator" },
		`GATEKEEPER: exec: "testdata/gatekeeper"`:     func(o *options) { o.gatekeeper = "testdata/gatekeeper" },
		"it must be a checkout of gatekeeper-library": func(o *options) { o.library = "internal" },
		"BENCH_DURATION: 0s":                          func(o *options) { o.duration = 0 },
		"PODS has no size":                            func(o *options) { o.pods = nil },
	} {
		o := tiny()
		change(&o)
		var out strings.Builder
		if err := o.run(t.Context(), &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got the error %v after %q, want only an error with %q", err, out.String(), want)
		}
	}
}
