// Package server is Wicket as a long-running process: the admission webhook and,
// in a cluster, the controllers, audit, Events and certificates around it.
package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/wicket-policy/wicket/internal/garbage"
	"github.com/wicket-policy/wicket/server/internal/options"
	"github.com/wicket-policy/wicket/server/internal/telemetry"
)

// headroom keeps collections apart. Policies make a small heap, which a few hundred reviews double.
// More than one request in a hundred would then meet a collection, and that sets the 99th percentile.
const headroom = 16 << 20

// Server is configured by command-line flags, and by nothing else.
type Server struct {
	opts *options.Options
}

// New defines the server's flags on flags. Parse them before calling Run.
func New(flags *pflag.FlagSet) *Server {
	return &Server{opts: options.Register(flags)}
}

// Run serves until ctx ends, and then finishes the requests that are under way.
// It prints its addresses to stdout, and logs to stderr. Call it once in a process,
// since it takes over the logging of Kubernetes' libraries.
func (s *Server) Run(ctx context.Context, stdout, stderr io.Writer) error {
	if err := s.opts.Complete(); err != nil {
		return err
	}
	if path := s.opts.Log.File; path != "" {
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err != nil {
			return fmt.Errorf("open --log-file: %w", err)
		}
		defer func() { _ = file.Close() }()
		stderr = file
	}
	log := telemetry.NewLog(stderr, s.opts.Log)
	shareLog(log)
	for _, note := range s.opts.Notes {
		log.Warn(note)
	}
	p, err := newProcess(s.opts, log)
	if err != nil {
		return err
	}
	// Collecting often would slow admission down, so only a process that answers no requests does.
	if s.opts.Serves() {
		defer garbage.Headroom(headroom)()
	} else {
		defer garbage.Bound()()
	}
	return p.run(ctx, stdout)
}

func shareLog(log *slog.Logger) {
	ctrllog.SetLogger(logr.FromSlogHandler(log.Handler()))
	klog.SetSlogLogger(log)
}
