package replay

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/wicket-policy/wicket/internal/auditlog"
	"github.com/wicket-policy/wicket/internal/cli/command"
	"github.com/wicket-policy/wicket/internal/cli/report"
	"github.com/wicket-policy/wicket/test/fixture"
	"github.com/wicket-policy/wicket/test/need"
)

// entry returns the line of the nth request. The fields are YAML, and override the usual ones.
func entry(n int, verb, resource, fields string) string {
	at := time.Date(2030, 1, 1, 0, 0, n, 0, time.UTC)
	e := map[string]any{
		"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": fmt.Sprint("id-", n), "stage": "ResponseComplete", "verb": verb,
		"user": map[string]string{"username": "dev"}, "objectRef": map[string]string{"resource": resource, "namespace": "shop", "name": "a"},
		"responseStatus": map[string]int{"code": 200}, "requestReceivedTimestamp": at, "stageTimestamp": at,
	}
	var given map[string]any
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &given); err != nil {
		panic(err)
	}
	for name, field := range given {
		e[name] = field
	}
	line, _ := json.Marshal(e)
	return string(line) + "\n"
}

func object(kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: a, namespace: shop, %s}, %s}", kind, metadata, rest)
}

func pod(revision int, memory string) string {
	return object("Pod", fmt.Sprintf(`uid: u, resourceVersion: "%d"`, revision), "spec: {containers: [{name: app, image: app, resources: {limits: {cpu: 1, memory: "+memory+"}}}]}")
}

func bad(n int) string {
	return entry(n, "create", "configmaps", "responseObject: "+object("ConfigMap", "labels: {bad: x}", ""))
}

func notBad(spec string) string {
	return fixture.Template("NotBad", `violation[{"msg": "bad"}] { input.review.object.metadata.labels.bad }`) + fixture.Constraint("NotBad", "all", spec)
}

func run(t *testing.T, policies, stdin string, args ...string) (out string, status int) {
	t.Helper()
	cmd := Command()
	var stdout, stderr bytes.Buffer
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(append([]string{"--no-defaults", "--policies", need.TempFile(t, "policies.yaml", policies)}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&stdout)
	cmd.SetErr(&stderr)
	err := cmd.ExecuteContext(t.Context())
	exit, ok := errors.AsType[command.ExitStatus](err)
	if err != nil && !ok {
		t.Fatal(err)
	}
	return stdout.String() + "\x00" + stderr.String(), int(exit)
}

// outcome words a report in short: the exit status, the verdicts, the skipped constraints and the causes.
func outcome(t *testing.T, policies, stdin string, args ...string) string {
	t.Helper()
	out, status := run(t, policies, stdin, append(args, "-o=json")...)
	var r struct {
		Replay  report.Replay
		Skipped []report.Skip
	}
	stdout, _, _ := strings.Cut(out, "\x00")
	need.NoError(t, json.Unmarshal([]byte(stdout), &r))
	text := fmt.Sprintf("exit %d, judged %d, denied %d, warned %d", status, r.Replay.Judged, r.Replay.Denied, r.Replay.Warned)
	for _, s := range r.Skipped {
		text += fmt.Sprintf(", skipped %d", s.Objects)
	}
	for _, u := range append(r.Replay.NotJudgedByCause, r.Replay.NotSentByCause...) {
		text += fmt.Sprintf(", %s %d", u.Cause, u.Count)
	}
	return text
}

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	need.Value(w.Write([]byte(text)))(t)
	need.NoError(t, w.Close())
	return packed.String()
}

func TestEachRequestCountsOnce(t *testing.T) {
	begun := func(n int) string { return entry(n, "create", "configmaps", "stage: RequestReceived") }
	log := begun(1) + bad(1) + begun(2) + bad(2) + bad(3)
	const want = "exit 1, judged 3, denied 3, warned 0"
	for name, files := range map[string][]string{
		"plain":            {log},
		"gzip":             {zipped(t, log)},
		"joined gzip":      {zipped(t, log) + zipped(t, log)},
		"twice in one":     {log + log},
		"rotated":          {zipped(t, bad(2)+bad(3)), begun(1) + bad(1) + begun(2), ""},
		"overlapping":      {bad(2) + bad(3), bad(1) + bad(2) + begun(3)},
		"BOM and CRLF":     {"\uFEFF" + strings.ReplaceAll(strings.TrimSpace(log), "\n", "\r\n\r\n")},
		"UTF-16":           {need.Value(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log))(t)},
		"an ID used again": {strings.NewReplacer("id-2", "id-1", "id-3", "id-1").Replace(log)},
		"an EventList":     {`{"kind":"EventList","items":[` + strings.ReplaceAll(strings.TrimSpace(log), "\n", ",") + "]}"},
	} {
		args := []string{"-"}
		for _, text := range files[1:] {
			args = append(args, need.TempFile(t, "audit.log", text))
		}
		if got := outcome(t, notBad(""), files[0], args...); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestVerdictsAndCauses(t *testing.T) {
	const pods = `match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}`
	limits, strict := fixture.Constraint("WicketContainerLimits", "limits", pods), notBad(`match: {namespaceSelector: {matchLabels: {strict: x}}}`)
	namespace := func(n int, labels, more string) string {
		return entry(n, "update", "namespaces", fmt.Sprintf(`objectRef: {resource: namespaces, name: shop, namespace: shop}, %s
 responseObject: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {%s}}}`, more, labels))
	}
	update := func(n int, object string) string {
		return entry(n, "patch", "pods", "requestObject: {}, responseObject: "+object)
	}
	read := func(n int, object string) string { return entry(n, "get", "pods", "responseObject: "+object) }
	node := entry(1, "create", "nodes", `objectRef: {resource: nodes, name: one},
 responseObject: {apiVersion: v1, kind: Node, metadata: {name: one}, spec: {taints: [{key: mine, effect: NoSchedule}]}}`)
	birth := entry(0, "create", "namespaces", "objectRef: {resource: namespaces, name: kube-system}")
	placed, schedulable := entry(2, "create", "pods", "responseObject: "+pod(1, "1Mi")), fixture.Constraint("WicketSchedulable", "fits", pods)
	// The Pod fits the first of these Nodes alone.
	crowd := func(count int) string {
		log := birth + strings.NewReplacer("NoSchedule", "PreferNoSchedule", `"spec"`, `"status":{"allocatable":{"cpu":"8","memory":"8Gi","pods":"110"}},"spec"`).Replace(node)
		for i := range count {
			log += strings.NewReplacer("id-1", fmt.Sprint("node-", i), `"one"`, fmt.Sprintf(`"n%d"`, i), "mine", strings.Repeat("x", nodeBytes/8)).Replace(node)
		}
		return log
	}
	exemption := `---
{apiVersion: wicket.dev/v1alpha1, kind: Exemption, metadata: {name: x}, spec: {reason: r, constraints: [{kind: NotBad}], match: {namespaces: [shop]}, expiresAt: "2030-01-01T00:00:02Z"}}`
	for name, test := range map[string]struct{ policies, log, flags, want string }{
		"lines that cannot be judged": {
			notBad(""), bad(1) + entry(2, "create", "pods", "") + entry(3, "patch", "pods", "requestObject: {}") + entry(4, "create", "pods", "stage: RequestReceived") +
				entry(5, "create", "pods", "requestObject: [1]") + "[]\n{}\n" + strings.Repeat("x", auditlog.MaxLine+1) + "\n" + bad(6) + bad(7)[:50], "",
			"exit 1, judged 2, denied 2, warned 0, brokenLine 3, invalidObject 1, noBody 1, noOutcome 1, overlongLine 1, patchWithoutResult 1",
		},
		"nothing judged":       {limits, entry(1, "create", "secrets", ""), "", "exit 2, judged 0, denied 0, warned 0, kind 1"},
		"a cut archive":        {notBad(""), strings.TrimSuffix(zipped(t, bad(1)), "\x00\x00"), "", "exit 2, judged 1, denied 1, warned 0"},
		"a missing file":       {notBad(""), bad(1), "missing.log", "exit 2, judged 1, denied 1, warned 0"},
		"warn":                 {notBad(""), bad(1), "--mode=warn", "exit 0, judged 1, denied 0, warned 1"},
		"an unknown Namespace": {strict, bad(1), "", "exit 0, judged 1, denied 0, warned 0, skipped 1"},
		"Namespaces change": {
			strict, namespace(1, "strict: x", "") + bad(2) + namespace(3, "", "requestURI: '/?dryRun=All',") + bad(4) + namespace(5, "", "") + bad(6), "",
			"exit 1, judged 6, denied 2, warned 0",
		},
		"a cause logged after its effect": {strict, bad(2) + namespace(1, "strict: x", ""), "", "exit 1, judged 2, denied 1, warned 0"},
		"opt-in":                          {notBad(""), bad(1) + namespace(2, "wicket.dev/mode: deny", "") + bad(3), "--mode=opt-in", "exit 1, judged 3, denied 1, warned 1, skipped 1"},
		"the ratchet excuses":             {limits, read(1, pod(1, "5m")) + update(2, pod(2, "5m")), "", "exit 0, judged 1, denied 0, warned 1"},
		"a new violation":                 {limits, read(1, pod(1, "64Mi")) + update(2, pod(2, "5m")), "", "exit 1, judged 1, denied 1, warned 0"},
		"an unknown old object":           {limits, update(2, pod(2, "5m")), "", "exit 0, judged 1, denied 0, warned 1, skipped 1"},
		"a stale old object": {
			limits, read(1, pod(1, "64Mi")) + entry(2, "patch", "pods", "") + update(3, pod(3, "5m")), "", "exit 0, judged 1, denied 0, warned 1, skipped 1, noBody 1",
		},
		"no ratchet, no need of it": {notBad(""), update(1, object("Pod", "labels: {bad: x}", "")), "", "exit 1, judged 1, denied 1, warned 0"},
		"code that reads the old object": {
			fixture.Template("Same", `violation[{"msg": "changed"}] { input.review.oldObject.spec != input.review.object.spec }`) + fixture.Constraint("Same", "s", ""),
			update(1, pod(1, "1Mi")) + update(2, pod(2, "2Mi")), "", "exit 1, judged 2, denied 1, warned 0, skipped 1",
		},
		"a delete is not sent": {notBad(""), bad(1) + entry(2, "delete", "configmaps", ""), "", "exit 1, judged 1, denied 1, warned 0, operation 1"},
		"unless it is": {
			notBad(""), bad(1) + entry(2, "delete", "configmaps", "") + entry(3, "delete", "configmaps", "") +
				entry(4, "deletecollection", "pods", "responseObject: {apiVersion: v1, kind: PodList, items: [{metadata: {name: b, labels: {bad: x}}}, {metadata: {name: c}}]}"),
			"--operations=DELETE", "exit 1, judged 3, denied 2, warned 0, noBody 1, operation 1",
		},
		"some Nodes are not all": {schedulable, node + placed, "", "exit 0, judged 2, denied 0, warned 0, skipped 1"},
		"all Nodes":              {schedulable, birth + node + placed, "", "exit 1, judged 2, denied 1, warned 0, excludedNamespace 1"},
		"room for all Nodes":     {schedulable, crowd(5) + placed, "", "exit 0, judged 7, denied 0, warned 0, excludedNamespace 1"},
		"no room for all Nodes":  {schedulable, crowd(9) + placed, "", "exit 0, judged 11, denied 0, warned 0, skipped 1, excludedNamespace 1"},
		"an Exemption expires":   {notBad("") + exemption, bad(1) + bad(3), "", "exit 1, judged 2, denied 1, warned 0"},
	} {
		if got := outcome(t, test.policies, test.log, append(strings.Fields(test.flags), "-")...); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestEveryFormatNamesTheUserAndHidesSecrets(t *testing.T) {
	const secret = "hunter2"
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	policies := fixture.Template("Tell", `violation[{"msg": sprintf("%v %v", [input.review.object, base64.decode(input.review.object.data.key)])}] { true }`) + fixture.Constraint("Tell", "t", "")
	line := entry(1, "create", "secrets", "impersonatedUser: {username: alice}, responseObject: "+object("Secret", "", "data: {key: "+encoded+"}"))
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for _, format := range report.Formats() {
		out, status := run(t, policies, line+line[:len(line)-3], "-o", format, "-")
		if status != 1 || strings.Contains(out, secret) || strings.Contains(out, encoded) || !strings.Contains(out, "alice") || !strings.Contains(out, "a broken line") {
			t.Errorf("%s: status %d:\n%s", format, status, out)
		}
	}
	if left := need.Value(os.ReadDir(temp))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestABaselineAcceptsKnownDenials(t *testing.T) {
	out, _ := run(t, notBad(""), bad(1), "-o=json", "-")
	stdout, _, _ := strings.Cut(out, "\x00")
	if out, status := run(t, notBad(""), bad(2), "--baseline", need.TempFile(t, "baseline.json", stdout), "-"); status != 0 {
		t.Errorf("status %d:\n%s", status, out)
	}
}

func TestACacheKeepsToItsRoom(t *testing.T) {
	var dropped []int
	c := newCache(3000, func(n int) { dropped = append(dropped, n) })
	for _, n := range []int{1, 2, 1, 1, 3, 4} {
		c.put(key{name: fmt.Sprint(n)}, n, 700)
	}
	if _, ok := c.get(key{name: "1"}); !ok || fmt.Sprint(dropped) != "[2]" {
		t.Errorf("dropped %v, want the one that was used longest ago", dropped)
	}
}
