package rego

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/wicket-policy/wicket/engine/internal/rego/machine"
)

// Libraries parses and confines a library once for all the templates that carry the same
// text. It holds the modules and the programs, so it should last for one load; a Template does not refer to it.
// The zero value is ready, and safe for concurrent use.
type Libraries struct {
	mu     sync.Mutex
	parsed map[libraryKey]func() (*ast.Module, error)
	// programs are held until the constraints of the load have been bound.
	programs []*machine.Program
}

func (l *Libraries) hold(program *machine.Program) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.programs = append(l.programs, program)
}

type libraryKey struct {
	text      string
	version   ast.RegoVersion
	inventory bool
}

// modules is Source.modules, but the locations in the libraries do not name the template's files.
func (l *Libraries) modules(src Source, inventory bool) ([]*ast.Module, error) {
	own, err := Source{Rego: src.Rego, Version: src.Version}.modules(inventory)
	// Which fault comes first, and how it is worded, depends on the whole source.
	if err != nil {
		return src.modules(inventory)
	}
	modules := []*ast.Module{own[0]}
	for _, text := range src.Libs {
		lib, err := l.library(libraryKey{text, src.version(), inventory})
		if err != nil {
			return src.modules(inventory)
		}
		// Reading an object sorts its keys in place, so the shared module is only ever copied.
		modules = append(modules, lib.Copy())
	}
	return append(modules, own[1]), nil
}

func (l *Libraries) library(key libraryKey) (*ast.Module, error) {
	l.mu.Lock()
	parse := l.parsed[key]
	if parse == nil {
		if l.parsed == nil {
			l.parsed = map[libraryKey]func() (*ast.Module, error){}
		}
		parse = sync.OnceValues(key.parse)
		l.parsed[key] = parse
	}
	l.mu.Unlock()
	return parse()
}

func (k libraryKey) parse() (*ast.Module, error) {
	// OPA orders rules by their files, so each text needs a name of its own.
	file := fmt.Sprintf("%s[%x]", libPrefix, sha256.Sum256([]byte(k.text)))
	module, err := ast.ParseModuleWithOpts(file, k.text, ast.ParserOptions{RegoVersion: k.version})
	if err != nil {
		return nil, err
	}
	rewriter, err := newRewriter(k.inventory)
	if err != nil {
		return nil, err
	}
	if err := rewriter.AddLib(file, module); err != nil {
		return nil, err
	}
	_, err = rewriter.Rewrite()
	return module, err
}
