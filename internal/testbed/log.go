package testbed

import (
	"log/slog"
	"strings"
	"sync"
)

// Log collects JSON log lines for a test to search.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger writes every level to the log.
func (l *Log) Logger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(l, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
