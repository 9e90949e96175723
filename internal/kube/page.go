package kube

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const pageBuffer = 32 << 10

type page struct {
	metav1.ListMeta
	items int
}

// version is never empty, though some aggregated APIs give none. They cannot be watched either.
func (p page) version() string { return cmp.Or(p.ResourceVersion, "0") }

// decodePage holds one item at a time, since a page of Secrets can be half a gigabyte. An item is valid only during its visit.
func decodePage(body io.Reader, visit func([]byte)) (p page, err error) {
	s := splitter{in: bufio.NewReaderSize(body, pageBuffer)}
	hasItems := false
	err = s.each('{', '}', func() error {
		var key string
		if err := s.decode(&key); err != nil {
			return err
		}
		if err := s.expect(':'); err != nil {
			return err
		}
		if key == "metadata" {
			return s.decode(&p.ListMeta)
		}
		hasItems = hasItems || key == "items"
		if next, _ := s.peek(); key != "items" || next == 'n' {
			return s.decode(new(json.RawMessage))
		}
		return s.each('[', ']', func() error {
			item, err := s.value()
			if err == nil {
				p.items++
				visit(item)
			}
			return err
		})
	})
	if err == nil && !hasItems {
		err = errors.New("it is not a list")
	}
	return p, err
}

// splitter finds where the values in a stream of JSON end, and leaves it to their readers to check
// them. A json.Decoder takes longer to do that than the engine takes to parse them.
type splitter struct {
	in   *bufio.Reader
	text []byte
}

// buffered returns the input at hand, which is not empty.
func (s *splitter) buffered() ([]byte, error) {
	if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

// skip passes over bytes that are buffered, which cannot fail.
func (s *splitter) skip(n int) { _, _ = s.in.Discard(n) }

// peek returns the next byte that is not white space.
func (s *splitter) peek() (byte, error) {
	for ; ; s.skip(1) {
		chunk, err := s.buffered()
		if err != nil {
			return 0, err
		}
		if strings.IndexByte(" \t\r\n", chunk[0]) < 0 {
			return chunk[0], nil
		}
	}
}

func (s *splitter) expect(want byte) error {
	got, err := s.peek()
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("found %q where %q should be", got, want)
	}
	s.skip(1)
	return nil
}

// each calls read for every entry of an object or array.
func (s *splitter) each(opening, closing byte, read func() error) error {
	for before := opening; ; before = ',' {
		if err := s.expect(before); err != nil {
			return err
		}
		if next, _ := s.peek(); before != opening || next != closing {
			if err := read(); err != nil {
				return err
			}
		}
		if next, _ := s.peek(); next != ',' {
			return s.expect(closing)
		}
	}
}

func (s *splitter) decode(into any) error {
	text, err := s.value()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// value returns the text up to the next comma, colon or bracket that it does not enclose. It is valid until the next call.
func (s *splitter) value() ([]byte, error) {
	if _, err := s.peek(); err != nil {
		return nil, err
	}
	s.text = s.text[:0]
	var at nesting
	for {
		chunk, err := s.buffered()
		if err != nil {
			return nil, err
		}
		n := at.advance(chunk)
		s.text = append(s.text, chunk[:n]...)
		if s.skip(n); n < len(chunk) {
			return bytes.TrimSpace(s.text), nil
		}
	}
}

// nesting is a position within a value.
type nesting struct {
	depth           int
	quoted, escaped bool
}

// advance returns how much of a chunk belongs to the value.
func (at *nesting) advance(chunk []byte) int {
	i := 0
	if at.escaped {
		i, at.escaped = 1, false
	}
	for ; i < len(chunk); i++ {
		if at.quoted {
			for i < len(chunk) && chunk[i] != '"' {
				if chunk[i] == '\\' {
					i++
				}
				i++
			}
			at.quoted, at.escaped = i >= len(chunk), i > len(chunk)
			continue
		}
		switch chunk[i] {
		case '"':
			at.quoted = true
		case '{', '[':
			at.depth++
		case '}', ']':
			if at.depth--; at.depth < 0 {
				return i
			}
		case ',', ':':
			if at.depth == 0 {
				return i
			}
		}
	}
	return len(chunk)
}
