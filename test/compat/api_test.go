package compat

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"github.com/wicket-policy/wicket/test/need"
)

const (
	module    = "github.com/wicket-policy/wicket/"
	apiSuffix = ".go.txt"
)

// TestGoAPI compares each public package with the release's declarations. They are kept as source, which is
// small and, unlike export data, outlasts a toolchain. Both sides take their imports from the build cache.
func TestGoAPI(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		if r.recording {
			public := publicPackages(t)
			imports := compiled(t, public)
			for _, name := range public {
				if pkg := need.Value(imports.Import(module + name))(t); slices.ContainsFunc(pkg.Scope().Names(), token.IsExported) {
					r.write(t, "api/"+name+apiSuffix, need.Value(declarations(pkg))(t))
				}
			}
		}
		var names []string
		need.NoError(t, fs.WalkDir(os.DirFS(r.path("api")), ".", func(file string, _ fs.DirEntry, err error) error {
			if name, ok := strings.CutSuffix(file, apiSuffix); ok {
				names = append(names, name)
			}
			return err
		}))
		if len(names) == 0 {
			t.Fatal("no package is recorded")
		}
		imports := compiled(t, names)
		for _, name := range names {
			files := token.NewFileSet()
			file := need.Value(parser.ParseFile(files, r.path("api/"+name+apiSuffix), nil, parser.SkipObjectResolution))(t)
			config := types.Config{Importer: imports, IgnoreFuncBodies: true}
			then, err := config.Check(module+name, files, []*ast.File{file}, nil)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			for _, change := range apidiff.Changes(then, need.Value(imports.Import(module+name))(t)).Changes {
				// While recording, any difference is one that the declarations fail to express.
				if !change.Compatible || (r.recording && !strings.HasSuffix(change.Message, "."+privateMethod+": added")) {
					t.Errorf("%s: %s", name, change.Message)
				}
			}
		}
	})
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = root(t), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// publicPackages are those that another module can import, named from the top of this one. Test helpers are no part of the API.
func publicPackages(t *testing.T) []string {
	var names []string
	for _, importPath := range goList(t, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...") {
		if name := strings.TrimPrefix(importPath, module); name != "" && !strings.HasPrefix(name+"/", "test/") && !slices.Contains(strings.Split(name, "/"), "internal") {
			names = append(names, name)
		}
	}
	return names
}

// compiled imports today's packages, and all that they depend on.
func compiled(t *testing.T, names []string) types.Importer {
	args := []string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range names {
		args = append(args, path.Join(module, name))
	}
	exports := map[string]string{}
	for _, line := range goList(t, args...) {
		importPath, file, _ := strings.Cut(line, " ")
		exports[importPath] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(importPath string) (io.ReadCloser, error) {
		return os.Open(exports[importPath])
	})
}
