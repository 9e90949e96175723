.PHONY: run

# Health and metrics take free ports, so that a Prometheus on 9090 is not in the way.
PORT ?= 8443

run: build ## Serve the built-in policies on loopback, and print a request to try
	$(WICKET) serve --no-cluster --host 127.0.0.1 --port $(PORT) --health-addr 127.0.0.1:0 --prometheus-port 0
