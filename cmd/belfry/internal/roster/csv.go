package roster

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTitleLines is how far down the header may be.
const maxTitleLines = 20

var errNoHeader = errors.New("found no header with an id column; give CSV that starts with id,name,email, or JSON Lines with one object on each line")

type table struct {
	records *csv.Reader
	header  []string
	columns []column
	// headerLine is added to the reader's line numbers, which start below the header.
	headerLine int
}

func openCSV(text *lines, line []byte) (*File, error) {
	for range maxTitleLines {
		if bytes.ContainsRune(bytes.TrimSpace(line), '\r') {
			return nil, errors.New(`its lines end in a carriage return alone; save it as "CSV UTF-8"`)
		}
		if header, comma := asHeader(line); header != nil {
			return openTable(&table{records: newRecords(text, comma), header: header, headerLine: text.number})
		}
		var err error
		if line, err = text.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errNoHeader
}

func newRecords(text io.Reader, comma rune) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.TrimLeadingSpace = comma, -1, comma != '\t'
	return records
}

// asHeader splits a line by the separator that gives it an id column, if any does.
func asHeader(line []byte) (header []string, comma rune) {
	for _, candidate := range ",;\t|" {
		cells, err := newRecords(bytes.NewReader(line), candidate).Read()
		if err == nil && len(cells) > len(header) && slices.ContainsFunc(cells, func(cell string) bool { return columnOf(cell).name == "id" }) {
			header, comma = trimmed(cells), candidate
		}
	}
	return header, comma
}

func openTable(t *table) (*File, error) {
	file := &File{next: t.next}
	for _, title := range t.header {
		c := columnOf(title)
		switch {
		case c.set == nil && title != "":
			file.Ignored = append(file.Ignored, title)
		case c.set != nil && slices.ContainsFunc(t.columns, func(other column) bool { return other.name == c.name }):
			return nil, fmt.Errorf("line %d has two columns for %s; keep one", t.headerLine, c.name)
		}
		t.columns = append(t.columns, c)
	}
	return file, nil
}

func (t *table) next() (Row, error) {
	for {
		cells, err := t.records.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return Row{Line: t.headerLine + syntax.StartLine, Fault: t.quotingFault(syntax)}, nil
		} else if err != nil {
			return Row{}, err
		}
		line, _ := t.records.FieldPos(0)
		// Files that were joined together repeat their header.
		switch names := knownNames(trimmed(cells)); {
		case filled(cells) == 0 || slices.Equal(names, knownNames(t.header)):
			continue
		case len(names) > 1 && slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, " id") }):
			return Row{}, fmt.Errorf("line %d is a header, but not the same as line %d; keep one, with the columns that it names", t.headerLine+line, t.headerLine)
		}
		row := Row{Line: t.headerLine + line}
		row.Fault = t.fill(&row, cells)
		return row, nil
	}
}

// knownNames lists the cells that name a column, each after its position.
func knownNames(cells []string) (names []string) {
	for i, cell := range cells {
		if c := columnOf(cell); c.set != nil {
			names = append(names, fmt.Sprint(i, " ", c.name))
		}
	}
	return names
}

func (t *table) quotingFault(syntax *csv.ParseError) error {
	if syntax.Line > syntax.StartLine {
		return fmt.Errorf("has a quote that is not closed, so nothing up to line %d was read", t.headerLine+syntax.Line)
	}
	return errors.New(`has a stray quote; put the cell in quotes and double those inside it, as in "Ada ""Al"" King"`)
}

func (t *table) fill(row *Row, cells []string) error {
	for i, cell := range cells {
		switch {
		case cell == "":
		case i >= len(t.columns):
			return fmt.Errorf("has more cells than the header's %d; put quotes round a cell that contains %q", len(t.columns), t.records.Comma)
		// The first may be a column of row numbers.
		case t.header[i] == "" && i > 0:
			return fmt.Errorf("has a value in column %d, which has no title; give it one, or put quotes round a cell that contains %q", i+1, t.records.Comma)
		case t.columns[i].set == nil:
		case t.columns[i].name == "name" && strings.Contains(cell, "\n") && strings.ContainsRune(cell, t.records.Comma):
			return errors.New("has a name that runs over other rows; close its quote")
		case !utf8.ValidString(cell):
			return fmt.Errorf("%s %w", t.columns[i].name, errEncoding)
		default:
			if err := t.columns[i].set(row, cell); err != nil {
				return fmt.Errorf("%s %w", t.columns[i].name, err)
			}
		}
	}
	// Otherwise a total or a footnote would become a recipient.
	if row.Person.ID != "" && filled(cells) == 1 && filled(t.header) > 1 {
		return errors.New("has an id and nothing else; remove it if it is a note, or give the person a name")
	}
	return nil
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
