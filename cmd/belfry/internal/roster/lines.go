package roster

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// maxLine is far above the longest valid row.
const maxLine = 1 << 20

// lines counts the lines that it has read.
type lines struct {
	*bufio.Reader
	number int
}

func newLines(text io.Reader) *lines { return &lines{Reader: bufio.NewReader(&shortLines{text: text})} }

// next skips blank lines.
func (l *lines) next() ([]byte, error) {
	for {
		line, err := l.ReadBytes('\n')
		l.number++
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		}
	}
}

// shortLines fails for good at a line over maxLine. It lies beneath the CSV
// reader too, which would take in a line of any length.
type shortLines struct {
	text          io.Reader
	ended, length int
	err           error
}

func (s *shortLines) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.text.Read(p)
	for i, b := range p[:n] {
		if b == '\n' {
			s.ended, s.length = s.ended+1, 0
		} else if s.length++; s.length > maxLine {
			s.err = fmt.Errorf("line %d is over 1 MB; give CSV or JSON Lines, with a line for each row", s.ended+1)
			return i, s.err
		}
	}
	return n, err
}
