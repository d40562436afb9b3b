// Package roster reads files of people, as CSV or JSON Lines, and imports them.
package roster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/belfry-notify/belfry/shared/client"
)

var errEncoding = errors.New(`is not UTF-8; save the file in that encoding ("CSV UTF-8" in a spreadsheet)`)

// Row is what one line says of a person, and perhaps of their place in one scope.
type Row struct {
	Line         int
	Person       client.RecipientChange
	Scope        client.Scope
	Capabilities []string
	// Fault says why the row cannot be imported.
	Fault error
}

// File is a file that is being read.
type File struct {
	// Ignored names the CSV columns that mean nothing to Belfry.
	Ignored []string
	// next returns io.EOF after the last row.
	next func() (Row, error)
	read *byteCount
}

// BytesRead is how much of the source has been taken, for a progress bar.
func (f *File) BytesRead() int64 { return int64(*f.read) }

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// Open reads as far as the first row, to learn the format.
func Open(source io.Reader) (file *File, err error) {
	read := new(byteCount)
	text := newLines(transform.NewReader(io.TeeReader(source, read), unicode.BOMOverride(transform.Nop)))
	first, err := text.next()
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case err != nil:
		return nil, err
	case bytes.HasPrefix(bytes.TrimSpace(first), []byte("{")):
		file = openJSONLines(text, first)
	default:
		if file, err = openCSV(text, first); err != nil {
			return nil, err
		}
	}
	file.read = read
	return file, nil
}

// Rows yields each row that is not blank. An error ends the file.
func (f *File) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		said := newStatements()
		for {
			row, err := f.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && row.Fault == nil {
				row.Fault = row.check()
			}
			if err == nil && row.Fault == nil {
				row.Fault = said.admit(&row)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (r Row) check() error {
	if r.Person.ID == "" {
		return errors.New("id is empty")
	}
	if err := r.Person.Check(); err != nil {
		return err
	}
	if r.Scope.ID == "" {
		if r.Scope.Name != "" || len(r.Capabilities) > 0 {
			return errors.New("scope is empty, but scopeName and capabilities need one")
		}
		return nil
	}
	if err := (client.Member{Scope: r.Scope.ID, Recipient: r.Person.ID, Capabilities: r.Capabilities}).Check(); err != nil {
		return err
	}
	if err := r.Scope.Check(); err != nil {
		return fmt.Errorf("the scope's %w", err)
	}
	return nil
}
