package private

// Budget is what a constraint allows some namespaces, and how much of that they have.
type Budget struct {
	// Constraint is empty in Namespaces.
	Constraint BudgetConstraint `json:"-"`
	// Scope is "cluster", "group", "project" or "namespace".
	Scope     string           `json:"scope"`
	Name      string           `json:"name"`
	Resources []BudgetResource `json:"resources"`
	// Namespaces are those that share the budget.
	Namespaces []Budget `json:"namespaces,omitempty"`
}

// BudgetConstraint is the constraint that sets a budget.
type BudgetConstraint struct{ Kind, Name, Action string }

// BudgetResource has the figures of one resource, as quantities. One that is unknown or unlimited is empty.
type BudgetResource struct {
	Resource string `json:"resource"`
	Budget   string `json:"budget,omitempty"`
	// Granted is what quotas allow, and Used what their status counts.
	Granted string `json:"granted"`
	Used    string `json:"used,omitempty"`
	// Headroom is how much more can be granted, and Over by how much Granted is above Budget.
	Headroom string `json:"headroom,omitempty"`
	Over     string `json:"over,omitempty"`
	// Largest are the few that hold the most, the largest first.
	Largest []BudgetHolder `json:"largest,omitempty"`
}

// BudgetHolder is an object, and its share of a budget.
type BudgetHolder struct {
	Name   string `json:"name"`
	Amount string `json:"amount"`
}
