// Package deploy has no code. Its tests install the Helm chart on a real
// control plane and use it as an operator would.
package deploy
