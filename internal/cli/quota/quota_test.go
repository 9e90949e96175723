package quota

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/wicket-policy/wicket/internal/cli/audit"
	"github.com/wicket-policy/wicket/internal/cli/check"
	"github.com/wicket-policy/wicket/internal/cli/command"
	"github.com/wicket-policy/wicket/internal/cli/report"
	"github.com/wicket-policy/wicket/internal/private"
	"github.com/wicket-policy/wicket/test/fixture"
	"github.com/wicket-policy/wicket/test/need"
	"github.com/wicket-policy/wicket/test/testcluster"
)

const tenants = "testdata/tenants.yaml"

const table = `WicketQuotaCeiling/teams (deny)
NAME           RESOURCE         BUDGET  GRANTED  USED   HEADROOM  HOLDS THE MOST
team=planned   pods             10      0        -      10
team=research  requests.cpu     2       3        -      1 over    lab/compute 3
  lab          requests.cpu     8       3        -      0
team=retail    requests.cpu     14      9        3500m  5         shop/compute 6, legacy/compute 2, shop/jobs 1
team=retail    requests.memory  64Gi    16Gi     1Gi    48Gi      shop/compute 16Gi
  legacy       requests.cpu     -       2        1      -
  legacy       requests.memory  -       0        -      -
  search       requests.cpu     8       0        -      5
  search       requests.memory  -       0        -      48Gi
  shop         requests.cpu     8       7        2500m  1         shop/compute 6, shop/jobs 1
  shop         requests.memory  -       16Gi     1Gi    48Gi
namespace web  requests.cpu     8       3        1      5

WicketRancherQuota/default (deny)
NAME                 RESOURCE     BUDGET  GRANTED  USED   HEADROOM  HOLDS THE MOST
project local/p-web  requestsCpu  8000m   3000m    1000m  5000m     web 3000m
  web                requestsCpu  -       3000m    1000m  5000m
`

func run(t *testing.T, cmd *cobra.Command, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), notes.String(), err
}

func TestText(t *testing.T) {
	out, notes, err := run(t, Command(), "", tenants)
	if diff := cmp.Diff(table, out); diff != "" || notes != "" || err != nil {
		t.Errorf("%v, %s\n%s", err, notes, diff)
	}
}

func TestJSONOfOneNamespace(t *testing.T) {
	out, _, err := run(t, Command(), "", "-o=json", "-n=lab", tenants)
	var got report.Budgets
	need.NoError(t, errors.Join(err, json.Unmarshal([]byte(out), &got)))
	largest := []private.BudgetHolder{{Name: "lab/compute", Amount: "3"}}
	want := []report.Budget{{Constraint: report.Constraint{Kind: "WicketQuotaCeiling", Name: "teams"}, Action: "deny", Budget: private.Budget{
		Scope: "group", Name: "team=research",
		Resources: []private.BudgetResource{{Resource: "requests.cpu", Budget: "2", Granted: "3", Headroom: "0", Over: "1", Largest: largest}},
		Namespaces: []private.Budget{{
			Scope: "namespace", Name: "lab",
			Resources: []private.BudgetResource{{Resource: "requests.cpu", Budget: "8", Granted: "3", Headroom: "0", Largest: largest}},
		}},
	}}}
	if diff := cmp.Diff(want, got.Budgets); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsSaid(t *testing.T) {
	ceiling := func(parameters string) string {
		return "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: WicketQuotaCeiling, metadata: {name: c}, spec: {parameters: " + parameters + "}}\n---\n"
	}
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: shop}, spec: {hard: {pods: 3}}}"
	for name, c := range map[string]struct {
		input, flag, want string
	}{
		"no budget":                {input: quota, want: "there is no budget"},
		"one budget for all":       {input: ceiling("{budget: {pods: 5}}") + quota, want: "all namespaces  pods      5       3        -     2 "},
		"budgets without a label":  {input: ceiling("{budgets: {a: {pods: 5}}}") + quota, want: "has no groupLabel"},
		"a missing Namespace":      {input: ceiling("{groupLabel: team, budget: {pods: 5}}") + quota, want: `Namespace "shop", whose label names the budget, is not given`},
		"an amount that is none":   {input: ceiling("{groupLabel: team, budgets: {a: {pods: many}}}"), want: "budgets.a.pods"},
		"a namespace with no part": {input: ceiling("{max: {pods: 5}}") + quota, flag: "-n=lab", want: `namespace "lab" has no share`},
		"a flag for a cluster":     {input: quota, flag: "--context=staging", want: "--context does nothing for files"},
		"no object":                {want: "there is no Kubernetes object"},
		"a name that is not text":  {input: ceiling(`{groupLabel: team, budgets: {"a\e[2J\tb": {pods: 5}}}`), want: "team=a"},
		"a missing Project": {
			input: `{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {field.cattle.io/projectId: "c:p"}}}`, want: "Project c/p is not given",
		},
		"a Project of another cluster": {
			input: `{apiVersion: management.cattle.io/v3, kind: Project, metadata: {name: p, namespace: c}, spec: {resourceQuota: {limit: {pods: "9"}, usedLimit: {pods: "4"}}}}`,
			want:  "9       4        -     5         usedLimit 4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, notes, err := run(t, Command(), c.input, strings.Fields("- "+c.flag)...)
			if err != nil {
				notes += err.Error()
			}
			if !strings.Contains(out+notes, c.want) || strings.ContainsAny(out, "\x1b\t") {
				t.Errorf("got %q and %q, want %q", out, notes, c.want)
			}
		})
	}
}

const retailInHTML = "<td>team=retail</td><td>requests.cpu</td><td>14</td><td>9</td><td>3500m</td><td>5</td>"

func TestTheHTMLReportOfFiles(t *testing.T) {
	if out, _, _ := run(t, check.Command(), "", "-o=html", "--policies="+tenants, tenants); !strings.Contains(out, retailInHTML) {
		t.Errorf("the page lacks %s", retailInHTML)
	}
}

func TestAClusterGivesWhatItsFilesDo(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{})
	constraint, objects, _ := strings.Cut(need.Text(t, tenants), "---\n")
	need.NoError(t, cluster.ApplyPatiently(t.Context(), fixture.CRD("management.cattle.io/v3", "Project")))
	need.NoError(t, cluster.ApplyPatiently(t.Context(), "{apiVersion: v1, kind: Namespace, metadata: {name: local}}\n---\n"+objects))
	const firstQuota = "{apiVersion: v1, kind: ResourceQuota"
	_, statuses, _ := strings.Cut(objects, firstQuota)
	need.Value(cluster.Apply(t.Context(), "---\n"+firstQuota+statuses, "--server-side", "--subresource=status"))(t)
	args := []string{"--kubeconfig=" + cluster.Kubeconfig, "--policies=" + need.TempFile(t, "teams.yaml", constraint)}

	out, notes, err := run(t, Command(), "", args...)
	if diff := cmp.Diff(table, out); diff != "" || err != nil {
		t.Errorf("%v, %s\n%s", err, notes, diff)
	}
	if out, _, _ := run(t, audit.Command(), "", append(args, "-o=html")...); !strings.Contains(out, retailInHTML) {
		t.Errorf("the audit's page lacks %s", retailInHTML)
	}
	more := "{apiVersion: v1, kind: ResourceQuota, metadata: {name: more, namespace: search}, spec: {hard: {cpu: 6}}}"
	if out, _, err := run(t, Command(), more, append(args, "--from-cluster", "-n=search", "-")...); !strings.Contains(out, "14      15 ") {
		t.Errorf("a quota laid over the cluster gave %v\n%s", err, out)
	}
	out, notes, err = run(t, Command(), "", append(args, "--as=stranger")...)
	if !errors.Is(err, command.ExitStatus(report.StatusBroken)) || !strings.Contains(notes, "resourcequotas") || out != "" {
		t.Errorf("a user who may list nothing got %v, %s\n%s", err, notes, out)
	}
}
