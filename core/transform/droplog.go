package transform

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/core/record"
)

// DropLog tells of the records that a transform drops, in at most a line a minute:
// a line for each would cost more than the records do. The zero DropLog is ready,
// and it is safe for concurrent use.
type DropLog struct {
	dropped atomic.Int64
	due     atomic.Int64 // in Unix seconds
}

// Note counts r and, if a line is due, logs its position and the count so far.
func (l *DropLog) Note(level slog.Level, message string, r *record.Record) {
	dropped, now := l.dropped.Add(1), time.Now()
	if due := l.due.Load(); now.Unix() >= due && l.due.CompareAndSwap(due, now.Add(time.Minute).Unix()) {
		slog.Log(context.Background(), level, message, "partition", r.Partition, "offset", r.Offset, "total", dropped)
	}
}
