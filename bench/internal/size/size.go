// Package size says how large the benchmarks are.
package size

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Set has the sizes that are not a matter of time.
type Set struct {
	// Nodes are those of a large cluster, which has as many Namespaces and quotas where those matter.
	Nodes int
	// Inventory is the number of objects that a referential template reads.
	Inventory int
	// Unmatched is the number of constraints that do not match.
	Unmatched int
	// BurstPods are sent by BurstClients, and then by twice as many, which must divide them.
	BurstPods, BurstClients int
	// Creates is the number of timed quotas. It and a tenth of Nodes are multiples of ten, the number of teams.
	Creates int
}

// Full returns the sizes of make bench.
func Full() Set {
	return Set{Nodes: 5000, Inventory: 10_000, Unmatched: 1000, BurstPods: 10_240, BurstClients: 256, Creates: 400}
}

// Text puts commas between the thousands.
func Text(n int) string { return message.NewPrinter(language.English).Sprint(n) }
