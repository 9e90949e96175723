package inprocess

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wicket-policy/wicket/engine"
)

// Library is the templates of a checkout of gatekeeper-library.
type Library []entry

// entry is a template with its first sample constraint, and the objects of all its samples.
type entry struct {
	template, constraint *engine.Object
	examples, inventory  []*unstructured.Unstructured
}

// ReadLibrary reads a checkout of gatekeeper-library.
func ReadLibrary(dir string) (Library, error) {
	templates, err := filepath.Glob(filepath.Join(dir, "library", "*", "*", "template.yaml"))
	if err != nil || len(templates) == 0 {
		return nil, fmt.Errorf("%s has no library/*/*/template.yaml: it must be a checkout of gatekeeper-library", dir)
	}
	library := make(Library, len(templates))
	for i, path := range templates {
		if library[i], err = readEntry(path); err != nil {
			return nil, err
		}
	}
	return library, nil
}

func readEntry(templatePath string) (entry, error) {
	var e entry
	constraints, _ := filepath.Glob(filepath.Join(filepath.Dir(templatePath), "samples", "*", "constraint.yaml")) // The pattern is valid.
	if len(constraints) == 0 {
		return e, fmt.Errorf("%s has no sample constraint", templatePath)
	}
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(templatePath), "samples", "*", "*.yaml"))
	for _, path := range append(files, templatePath) {
		objects, err := readObjects(path)
		if err != nil {
			return e, err
		}
		plain, err := fromObjects(objects...)
		switch {
		case err != nil:
			return e, err
		case path == templatePath:
			e.template = objects[0]
		case path == constraints[0]:
			e.constraint = objects[0]
		case objects[0].IsPolicy():
		case strings.Contains(filepath.Base(path), "inventory"):
			e.inventory = append(e.inventory, plain...)
		default:
			e.examples = append(e.examples, plain...)
		}
	}
	return e, nil
}

func readObjects(path string) ([]*engine.Object, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	objects, err := engine.ParseYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no object", path)
	}
	return objects, nil
}

// Policies returns each template and its first sample constraint, or nil for no library.
func (l Library) Policies() []*engine.Object {
	var policies []*engine.Object
	for _, e := range l {
		policies = append(policies, e.template, e.constraint)
	}
	return policies
}

func (e entry) referential() bool {
	text, err := e.template.MarshalJSON()
	return err == nil && bytes.Contains(text, []byte("data.inventory"))
}

// grownInventory returns the samples' inventory among copies of it, up to size.
// Half of the copies share its namespace, and each differs in its name and in
// every string of its spec.
func (e entry) grownInventory(size int) []*unstructured.Unstructured {
	objects := e.inventory[:len(e.inventory):len(e.inventory)]
	for i := len(objects); i < size; i++ {
		object, suffix := e.inventory[i%len(e.inventory)].DeepCopy(), fmt.Sprint("-", i)
		object.SetName(object.GetName() + suffix)
		if object.GetNamespace() != "" && i%2 == 0 {
			object.SetNamespace(fmt.Sprint("team-", i%200))
		}
		if spec, ok := object.Object["spec"]; ok {
			object.Object["spec"] = withSuffix(spec, suffix)
		}
		objects = append(objects, object)
	}
	return objects
}

func withSuffix(node any, suffix string) any {
	switch node := node.(type) {
	case string:
		return node + suffix
	case []any:
		for i := range node {
			node[i] = withSuffix(node[i], suffix)
		}
	case tree:
		for key := range node {
			node[key] = withSuffix(node[key], suffix)
		}
	}
	return node
}
