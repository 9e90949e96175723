.PHONY: conformance bench-audit

LOOPBACK_ONLY := $(CURDIR)/hack/loopback-only.sh
# program gives the absolute path of a binary that is named by its path or is on PATH.
program = $(if $1,$(abspath $(or $(shell command -v $1),$1)))

conformance: ## Run gatekeeper-library's suites (LIBRARY=dir), and compare every message with gator's (GATOR=binary)
	@test -n "$(LIBRARY)" || { echo "usage: make conformance LIBRARY=dir [GATOR=binary]" >&2; exit 2; }
	LIBRARY=$(abspath $(LIBRARY)) GATOR=$(call program,$(GATOR)) go test -count=1 -vet=off -timeout=30m -v -tags=peers \
		$(if $(GATOR),-exec $(LOOPBACK_ONLY)) -run '^TestConformance$(if $(GATOR),|^TestAgainstGator)' ./cmd/wicket

PODS ?= 10000,100000
COMPARE_PODS ?= 3000

bench-audit: build tools ## Measure the audit at PODS; with LIBRARY=dir and GATEKEEPER=binary, also against Gatekeeper's
	go build -o bin/bench-audit ./bench/audit
	$(if $(GATEKEEPER),$(LOOPBACK_ONLY)) bin/bench-audit -wicket=$(WICKET) -pods=$(PODS) -compare-pods=$(COMPARE_PODS) \
		-library=$(LIBRARY) -gatekeeper=$(call program,$(GATEKEEPER))
