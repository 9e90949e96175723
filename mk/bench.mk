.PHONY: bench fuzz-rego

BENCH_DURATION ?= 3s
FUZZTIME ?= 10m

bench: build tools ## Measure against the baselines (LIBRARY=dir GATOR=binary GATEKEEPER=binary ONLY=regexp)
	go build -o bin/bench ./bench
	$(if $(GATOR)$(GATEKEEPER),$(LOOPBACK_ONLY)) bin/bench -wicket=$(WICKET) -duration=$(BENCH_DURATION) -only='$(ONLY)' \
		-library='$(LIBRARY)' -gator='$(call program,$(GATOR))' -gatekeeper='$(call program,$(GATEKEEPER))'

fuzz-rego: ## Fuzz the JSON parser, and the Rego compiler against the interpreter, for FUZZTIME each
	go test ./engine/internal/value -run='^$$' -fuzz=FuzzParseJSON -fuzztime=$(FUZZTIME)
	go test ./engine/internal/rego -run='^$$' -fuzz=FuzzCompiler -fuzztime=$(FUZZTIME)
