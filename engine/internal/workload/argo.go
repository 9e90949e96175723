package workload

import (
	"iter"
	"strconv"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// argoWorkflow implies a Pod for each way in which a template is called, and
// the manifests that those Pods are given.
func argoWorkflow(s *source) iter.Seq[*draft] {
	return func(yield func(*draft) bool) {
		w := newWorkflow(s.object, s.namespace, s.run.inventory.Value().Field("namespace"), s.run.budget)
		if name := w.spec.At("workflowTemplateRef", "name").Str(); name != "" {
			s.skip("the Pods of the workflow template %s are checked where it is applied", name)
			return
		}
		seen := map[string]bool{}
		for _, c := range w.calls(s.skip) {
			if d := w.pod(s, c); d != nil && !yield(d) {
				return
			}
			for _, d := range w.manifests(s, c, seen) {
				if !yield(d) {
					return
				}
			}
		}
	}
}

// workflow is the spec that Argo's four kinds share.
type workflow struct {
	// spec has the controller's defaults; written has not.
	spec, written value.Value
	at            fieldpath.Path
	// reusable is set for a (Cluster)WorkflowTemplate, whose users choose the
	// template to run and may supply parameters.
	reusable bool
	// hasBlanks is set when an empty parameter may never be used as it is: the
	// user is to fill it in, or a condition guards the step that reads it.
	hasBlanks bool
	config    argoConfig
	globals   scope
	templates []*template
	byName    map[string]*template
	positions *positions
	budget    *budget
}

// template is a template of a workflow, named or inline.
type template struct {
	name string
	at   fieldpath.Path
	// body has the workflow's templateDefaults; written has not.
	body, written value.Value
	// holder is the template in which an inline one stands.
	holder *template
	sites  []*site
}

// site is a place that calls a template: a step, a task, a hook or the entrypoint.
type site struct {
	name string
	at   fieldpath.Path
	// body holds the arguments, and the loop if there is one.
	body value.Value
	// target is nil when the template is in another object, or named at run time.
	target *template
}

func newWorkflow(obj value.Value, namespace string, namespaces value.Value, b *budget) *workflow {
	kind := obj.Field("kind").Str()
	w := &workflow{at: fieldpath.New("spec"), byName: map[string]*template{}, positions: &positions{}, budget: b}
	switch kind {
	case "CronWorkflow":
		w.at = w.at.Key("workflowSpec")
	case "WorkflowTemplate", "ClusterWorkflowTemplate":
		w.reusable = true
	}
	w.config = findArgoConfig(namespaces, namespace, b)
	w.written = lookup(obj, w.at)
	w.spec = overlay(w.written, w.config.defaults, "", b)
	w.hasBlanks = w.reusable || hasKey(w.written.Field("templates"), "when")

	globals := map[string]string{}
	for _, parameter := range w.spec.At("arguments", "parameters").Elems() {
		if given, ok := w.givenValue(parameter); ok {
			globals["workflow.parameters."+parameter.Field("name").Str()] = given
		}
	}
	if name := obj.At("metadata", "name").Str(); name != "" && kind == "Workflow" {
		globals["workflow.name"] = name
	}
	if namespace != "" {
		globals["workflow.namespace"] = namespace
	}
	w.globals = scope(emptyScope).with(globals)

	for i, body := range w.written.Field("templates").Elems() {
		t := w.addTemplate(body.Field("name").Str(), w.at.Key("templates").Index(i), body, nil)
		if w.byName[t.name] == nil {
			w.byName[t.name] = t
		}
	}
	// Inline templates join the list while it is read.
	for i := 0; i < len(w.templates) && b.err() == nil; i++ {
		w.addSites(w.templates[i])
	}
	return w
}

// givenValue returns the value or else the default of a parameter.
func (w *workflow) givenValue(parameter value.Value) (string, bool) {
	given := parameter.Field("value")
	if !isSet(given) {
		given = parameter.Field("default")
	}
	if !isSet(given) || isSet(parameter.Field("valueFrom")) {
		return "", false
	}
	s := plainText(given)
	return s, s != "" || !w.hasBlanks
}

// podTemplateTypes lists the kinds of template that run in a Pod of their own.
func podTemplateTypes() []string {
	return []string{"container", "script", "containerSet", "resource", "data"}
}

// podType returns the field that describes the template's Pod, or "" if it has none.
func (t *template) podType() string {
	for _, field := range podTemplateTypes() {
		if t.written.Field(field).Kind() == value.Object {
			return field
		}
	}
	return ""
}

func (w *workflow) addTemplate(name string, at fieldpath.Path, written value.Value, holder *template) *template {
	t := &template{name: name, at: at, body: written, written: written, holder: holder}
	if defaults := w.spec.Field("templateDefaults"); defaults.Kind() == value.Object {
		for _, field := range podTemplateTypes() {
			if field != t.podType() && defaults.Field(field).Defined() {
				defaults = defaults.With(field, value.Value{})
			}
		}
		t.body = overlay(written, defaults, "", w.budget)
	}
	w.templates = append(w.templates, t)
	return t
}

func (w *workflow) addSites(t *template) {
	add := func(step value.Value, at fieldpath.Path) {
		name := step.Field("name").Str()
		if !w.budget.spend(nodeCost*(8+len(at)) + len(t.name)) {
			return
		}
		s := &site{name: name, at: at, body: step, target: w.target(step.Field("template"))}
		if inline := step.Field("inline"); inline.Kind() == value.Object {
			s.target = w.addTemplate(t.name+"."+name, at.Key("inline"), inline, t)
		}
		t.sites = append(append(t.sites, s), w.handlers(step, at, value.Value{})...)
	}
	for i, group := range t.written.Field("steps").Elems() {
		for j, step := range group.Elems() {
			add(step, t.at.Key("steps").Index(i).Index(j))
		}
	}
	for i, task := range t.written.At("dag", "tasks").Elems() {
		add(task, t.at.Key("dag", "tasks").Index(i))
	}
}

// handlers returns the exit handler and the hooks of a step or of the workflow.
func (w *workflow) handlers(holder value.Value, at fieldpath.Path, exitArguments value.Value) []*site {
	var sites []*site
	if name := holder.Field("onExit"); name.Str() != "" {
		body := object(value.Pair("arguments", exitArguments), value.Pair("template", name))
		sites = append(sites, &site{name: "onExit", at: at.Key("onExit"), body: body, target: w.target(name)})
	}
	for _, hook := range holder.Field("hooks").Members() {
		if w.budget.spend(nodeCost * len(at)) {
			name := hook.Key.Str()
			sites = append(sites, &site{name: name, at: at.Key("hooks", name), body: hook.Value, target: w.target(hook.Value.Field("template"))})
		}
	}
	return sites
}

// roots returns the places from which the workflow itself calls a template.
func (w *workflow) roots() []*site {
	arguments, name := w.spec.Field("arguments"), w.spec.Field("entrypoint")
	body := object(value.Pair("arguments", arguments), value.Pair("template", name))
	entrypoint := &site{name: "entrypoint", at: w.at.Key("entrypoint"), body: body, target: w.target(name)}
	return append([]*site{entrypoint}, w.handlers(w.spec, w.at, arguments)...)
}

func (w *workflow) target(name value.Value) *template {
	if name.Str() == "" {
		return nil
	}
	return w.byName[w.globals.substitute(name.Str(), w.budget)]
}

// isRoot reports whether the site takes the workflow's own arguments.
func (w *workflow) isRoot(s *site) bool { return len(s.at) == len(w.at)+1 }

// argumentsAt returns where the arguments of a site stand.
func (w *workflow) argumentsAt(s *site) fieldpath.Path {
	if w.isRoot(s) {
		return w.at.Key("arguments")
	}
	return s.at.Key("arguments")
}

// integer turns a number in quotes, which Argo accepts for some fields, into one without.
func integer(v value.Value) value.Value {
	if n, err := strconv.ParseInt(v.Str(), 10, 64); err == nil {
		return value.NewInt(n)
	}
	return v
}
