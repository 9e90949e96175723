.PHONY: fuzz-workloads

fuzz-workloads: ## Fuzz the derivation of implied Pods, for FUZZTIME (default 1m)
	go test ./engine/internal/workload -run '^$$' -fuzz FuzzExpand -fuzztime $(or $(FUZZTIME),1m)
