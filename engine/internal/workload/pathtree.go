package workload

import "github.com/wicket-policy/wicket/internal/fieldpath"

// pathTree finds which of many paths lead to another. A Pod can have a path and
// a finding for each of its containers, and findings are placed with no deadline.
type pathTree struct {
	below map[fieldpath.Step]*pathTree
	// position is that of the first path that ends here, plus one.
	position int
}

func (t *pathTree) add(path fieldpath.Path, position int) {
	for _, step := range path {
		if t.below == nil {
			t.below = map[fieldpath.Step]*pathTree{}
		}
		if t.below[step] == nil {
			t.below[step] = &pathTree{}
		}
		t = t.below[step]
	}
	if t.position == 0 {
		t.position = position + 1
	}
}

// firstPrefix returns the lowest position among the paths that path starts with.
func (t *pathTree) firstPrefix(path fieldpath.Path) (position int, found bool) {
	first := t.position
	for _, step := range path {
		if t = t.below[step]; t == nil {
			break
		}
		if t.position != 0 && (first == 0 || t.position < first) {
			first = t.position
		}
	}
	return first - 1, first != 0
}
