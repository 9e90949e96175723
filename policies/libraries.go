package policies

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

const mainModule = "policy.rego"

// libraries holds Rego sources by package, such as lib.pod.
type libraries map[string]string

func readLibraries(fsys fs.FS) (libraries, error) {
	paths, err := fs.Glob(fsys, "*/*.rego")
	if err != nil {
		return nil, err
	}
	libs := libraries{}
	for _, file := range paths {
		if path.Base(file) == mainModule {
			continue
		}
		source, err := fs.ReadFile(fsys, file)
		if err != nil {
			return nil, err
		}
		names := declared(string(source), "package ")
		if len(names) != 1 || !strings.HasPrefix(names[0], "lib.") || libs[names[0]] != "" {
			return nil, fmt.Errorf("%s needs a package of its own under lib", file)
		}
		libs[names[0]] = string(source)
	}
	return libs, nil
}

// importedBy returns the libraries that a module imports, directly or not, in the order of their packages.
func (l libraries) importedBy(module string) ([]string, error) {
	seen := map[string]bool{}
	for queue := []string{module}; len(queue) > 0; queue = queue[1:] {
		for _, name := range declared(queue[0], "import data.") {
			if seen[name] || !strings.HasPrefix(name, "lib.") {
				continue
			}
			source, ok := l[name]
			if !ok {
				return nil, fmt.Errorf("no library has the imported package %s", name)
			}
			seen[name], queue = true, append(queue, source)
		}
	}
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		sources = append(sources, l[name])
	}
	return sources, nil
}

// declared returns the word after prefix on each line that starts with it. That
// is enough for formatted Rego, and spares every start a second parse.
func declared(source, prefix string) []string {
	var names []string
	for line := range strings.Lines(source) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			name, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			names = append(names, name)
		}
	}
	return names
}
