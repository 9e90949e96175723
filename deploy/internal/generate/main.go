// Generate writes the files that derive from the built-in policies and from
// package crd: the CRDs, and the chart's copy of them and of the default
// constraints. Run it from the top of the checkout.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wicket-policy/wicket/deploy/internal/generated"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run() error {
	files, err := generated.Files(context.Background())
	if err != nil {
		return err
	}
	old, err := generated.Existing(".")
	for _, path := range old {
		err = errors.Join(err, os.Remove(path))
	}
	for path, content := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)) // Files of the repository.
	}
	return err
}
