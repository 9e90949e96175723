.PHONY: conformance bench-audit

LOOPBACK_ONLY := $(CURDIR)/hack/loopback-only.sh
# program gives the absolute path of a binary that is named by its path or is on PATH.
program = $(if $1,$(abspath $(or $(shell command -v $1),$1)))

conformance: ## Run gatekeeper-library's suites (LIBRARY=dir), and compare every message with gator's (GATOR=binary)
	@test -n "$(LIBRARY)" || { echo "usage: make conformance LIBRARY=dir [GATOR=binary]" >&2; exit 2; }
	LIBRARY=$(abspath $(LIBRARY)) GATOR=$(call program,$(GATOR)) go test -count=1 -vet=off -timeout=30m -v -tags=peers \
		$(if $(GATOR),-exec $(LOOPBACK_ONLY)) -run '^TestConformance$(if $(GATOR),|^TestAgainstGator)' ./cmd/wicket
