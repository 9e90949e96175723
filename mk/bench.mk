.PHONY: bench fuzz-rego

# Other projects' programs run in a network namespace that has only loopback.
BENCH_ISOLATION := $(if $(GATOR)$(GATEKEEPER),unshare -rn sh -c 'ip link set lo up && exec "$$0" "$$@"')
BENCH_DURATION ?= 3s
FUZZTIME ?= 10m

bench: build tools ## Measure against the baselines (LIBRARY=dir GATOR=binary GATEKEEPER=binary ONLY=regexp)
	go build -o bin/bench ./bench
	$(BENCH_ISOLATION) bin/bench -wicket=$(WICKET) -duration=$(BENCH_DURATION) -only='$(ONLY)' \
		-library='$(LIBRARY)' -gator='$(GATOR)' -gatekeeper='$(GATEKEEPER)'

fuzz-rego: ## Fuzz the JSON parser, and the Rego compiler against the interpreter, for FUZZTIME each
	go test ./engine/internal/value -run='^$$' -fuzz=FuzzParseJSON -fuzztime=$(FUZZTIME)
	go test ./engine/internal/rego -run='^$$' -fuzz=FuzzCompiler -fuzztime=$(FUZZTIME)
