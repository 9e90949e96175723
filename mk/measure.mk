.PHONY: conformance takeover bench bench-audit soak

LOOPBACK_ONLY := $(CURDIR)/hack/loopback-only.sh
# program gives the absolute path of a binary that is named by its path or is on PATH.
program = $(if $1,$(abspath $(or $(shell command -v $1),$1)))

conformance: ## Run gatekeeper-library's suites (LIBRARY=dir), and compare every message with gator's (GATOR=binary)
	@test -n "$(LIBRARY)" || { echo "usage: make conformance LIBRARY=dir [GATOR=binary]" >&2; exit 2; }
	LIBRARY=$(abspath $(LIBRARY)) GATOR=$(call program,$(GATOR)) go test -count=1 -vet=off -timeout=30m -v -tags=peers \
		$(if $(GATOR),-exec $(LOOPBACK_ONLY)) -run '^TestConformance$(if $(GATOR),|^TestAgainstGator)' ./cmd/wicket

takeover: build tools ## Take a real Gatekeeper over by the manual's steps (GATEKEEPER=binary MANIFEST=its deploy/gatekeeper.yaml)
	WICKET_BINARY=$(WICKET) GATEKEEPER=$(call program,$(GATEKEEPER)) MANIFEST=$(abspath $(MANIFEST)) go test -count=1 -vet=off -timeout=30m -v -tags=peers \
		-exec $(LOOPBACK_ONLY) -run '^TestTakeoverOfGatekeeper$$' ./deploy

BENCH_DURATION ?= 3s

bench: build tools ## Measure against the baselines (LIBRARY=dir GATOR=binary GATEKEEPER=binary KYVERNO=binary KYVERNO_CRDS=dir ONLY=regexp PODS=sizes)
	go build -o bin/bench ./bench
	$(if $(GATOR)$(GATEKEEPER)$(KYVERNO),$(LOOPBACK_ONLY)) bin/bench -wicket=$(WICKET) -duration=$(BENCH_DURATION) -only='$(ONLY)' $(if $(PODS),-pods=$(PODS)) \
		-library='$(LIBRARY)' -gator='$(call program,$(GATOR))' -gatekeeper='$(call program,$(GATEKEEPER))' \
		-kyverno='$(call program,$(KYVERNO))' -kyverno-crds='$(KYVERNO_CRDS)'

COMPARE_PODS ?= 3000
AUDIT_COMMAND ?= true

bench-audit: build tools ## Measure the audit at PODS; with LIBRARY=dir and GATEKEEPER=binary, also against Gatekeeper's
	go build -o bin/bench-audit ./bench/audit
	$(if $(GATEKEEPER),$(LOOPBACK_ONLY)) bin/bench-audit -wicket=$(WICKET) $(if $(filter-out undefined,$(origin PODS)),-pods=$(PODS)) -command=$(AUDIT_COMMAND) -compare-pods=$(COMPARE_PODS) \
		-library=$(LIBRARY) -gatekeeper=$(call program,$(GATEKEEPER))

DURATION ?= 10m

soak: build tools ## Load Wicket through a real API server while policies, certificates and replicas change (DURATION=10m)
	WICKET_BINARY=$(WICKET) go run ./bench/soak -duration $(DURATION)
