// Package private keeps out of the engine's promised API what only Wicket's own server and command line need.
package private

// Key is what the engine's Private methods ask for. No other module can name it.
type Key struct{ _ struct{} }
