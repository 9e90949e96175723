.PHONY: fuzz-manifest

fuzz-manifest: ## Fuzz the manifest reader for FUZZTIME (default 10m)
	go test ./internal/manifest -run '^$$' -fuzz FuzzParse -fuzztime $(or $(FUZZTIME),10m)
