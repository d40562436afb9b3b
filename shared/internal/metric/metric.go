// Package metric writes CloudWatch metrics as log lines, in the embedded format.
package metric

import (
	"context"
	"log/slog"
	"time"
)

// Namespace holds every metric.
const Namespace = "Belfry"

// The metrics.
const (
	MailHeld      = "MailHeld"
	MailAmbiguous = "MailAmbiguous"
	MailBounced   = "MailBounced"
)

// Warn logs a warning that also counts one towards a metric, whatever the log level.
func Warn(ctx context.Context, log *slog.Logger, name, message string, attrs ...any) {
	// CloudWatch drops a point whose time is far from its own, so this is the real clock.
	now := time.Now()
	record := slog.NewRecord(now, slog.LevelWarn, message, 0)
	record.Add(attrs...)
	record.Add(name, 1, "_aws", map[string]any{
		"Timestamp": now.UnixMilli(),
		"CloudWatchMetrics": []map[string]any{{
			"Namespace": Namespace, "Dimensions": [][]string{{}}, "Metrics": []map[string]string{{"Name": name, "Unit": "Count"}},
		}},
	})
	_ = log.Handler().Handle(ctx, record)
}
