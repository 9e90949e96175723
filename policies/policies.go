// Package policies holds Wicket's built-in policies, ready for engine.Load.
//
// Each policy is a folder with a template.yaml, which is its ConstraintTemplate
// without the code, a policy.rego, and a default.yaml, which is its default
// constraint. Any other Rego file is a library that a policy can import.
package policies

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wicket-policy/wicket/engine"
)

//go:embed */*.yaml */*.rego
var files embed.FS

// Templates returns the built-in ConstraintTemplates.
func Templates() ([]*engine.Object, error) {
	libs, err := readLibraries(files)
	if err != nil {
		return nil, fmt.Errorf("built-in policies: %w", err)
	}
	return eachPolicy("template.yaml", func(folder string, template map[string]any) error {
		return addCode(template, folder, libs)
	})
}

// Defaults returns the constraint named default of each built-in template, in the same order.
func Defaults() ([]*engine.Object, error) {
	return eachPolicy("default.yaml", func(string, map[string]any) error { return nil })
}

// eachPolicy reads the object in the named file of each folder, once complete has changed it.
func eachPolicy(name string, complete func(folder string, object map[string]any) error) ([]*engine.Object, error) {
	paths, err := fs.Glob(files, path.Join("*", name))
	if err != nil {
		return nil, err
	}
	objects := make([]*engine.Object, len(paths))
	for i, file := range paths {
		if objects[i], err = readObject(file, complete); err != nil {
			return nil, fmt.Errorf("built-in policy %s: %w", file, err)
		}
	}
	return objects, nil
}

func readObject(file string, complete func(folder string, object map[string]any) error) (*engine.Object, error) {
	data, err := files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	if err := yaml.UnmarshalStrict(data, &object); err != nil {
		return nil, err
	}
	if err := complete(path.Dir(file), object); err != nil {
		return nil, err
	}
	if data, err = json.Marshal(object); err != nil {
		return nil, err
	}
	return engine.ParseObject(data)
}

func addCode(template map[string]any, folder string, libs libraries) error {
	code, err := files.ReadFile(path.Join(folder, mainModule))
	if err != nil {
		return err
	}
	imported, err := libs.importedBy(string(code))
	if err != nil {
		return err
	}
	sources := make([]any, len(imported))
	for i, source := range imported {
		sources[i] = source
	}
	return unstructured.SetNestedSlice(template, []any{map[string]any{
		"target": "admission.k8s.gatekeeper.sh",
		"code": []any{map[string]any{
			"engine": "Rego",
			"source": map[string]any{"version": "v1", "rego": string(code), "libs": sources},
		}},
	}}, "spec", "targets")
}
