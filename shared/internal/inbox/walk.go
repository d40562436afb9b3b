package inbox

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-notify/belfry/shared/internal/problem"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// How many rows one request examines, at most.
const (
	pageBudget   = 500
	searchBudget = 2_000
	countBudget  = 10_000
)

const (
	smallestFetch = 50
	largestFetch  = 500
	// largestRound bounds memory: each row that is shaped brings its event, of up to 16 KB.
	largestRound = 150
)

// walk goes down a reader's rows, newest first, and hands on those that match.
type walk struct {
	filter Filter
	budget int
	// expect is how many matches would end the walk. That many rows are shaped
	// first, and twice as many in each further round.
	expect int
	// visit returns false to end the walk before the notice it was given.
	visit func(*notice) bool
	// skip, if set, passes over rows without shaping them.
	skip func(*Row) bool
	// cursor is the last row examined. The walk starts after it.
	cursor string

	ahead     []Row
	fetched   int
	exhausted bool
	stopped   bool
}

func checkCursor(cursor string) error {
	if cursor != "" && !IsRowID(cursor) {
		return problem.InvalidCursor.At("cursor", "is malformed; send the nextCursor of the previous answer, or none for the first page")
	}
	return nil
}

// more reports whether the walk ended with rows still to examine.
func (w *walk) more() bool { return len(w.ahead) > 0 || !w.exhausted }

func (w *walk) done() bool { return w.stopped || !w.more() || w.budget == 0 && len(w.ahead) > 0 }

// run admits the reader and takes the walks to their ends. They go in step, so
// that a round costs one round trip for rows and one for shaping them.
func (b *Inbox) run(ctx context.Context, reader wire.ID, walks ...*walk) error {
	for first := true; len(walks) > 0; first = false {
		batches := make([][]Row, len(walks))
		group, groupCtx := errgroup.WithContext(ctx)
		if first {
			group.Go(func() error { return b.Admit(groupCtx, reader) })
		}
		for i, w := range walks {
			group.Go(func() (err error) {
				batches[i], err = w.fill(groupCtx, b.Rows, reader)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		shaper, err := b.load(ctx, slices.Concat(batches...))
		if err != nil {
			return err
		}
		for i, w := range walks {
			w.examine(shaper, batches[i])
		}
		walks = slices.DeleteFunc(walks, (*walk).done)
	}
	return nil
}

// fill reads ahead, and returns the rows to shape in this round. It looks one
// row past the budget, to know whether there are more.
func (w *walk) fill(ctx context.Context, rows *Rows, reader wire.ID) ([]Row, error) {
	for {
		var batch []Row
		for _, row := range w.ahead[:min(len(w.ahead), w.budget)] {
			if len(batch) < w.expect && !row.expired(rows.Now()) && w.filter.mayMatch(&row) && (w.skip == nil || !w.skip(&row)) {
				batch = append(batch, row)
			}
		}
		if len(batch) == w.expect || w.exhausted || len(w.ahead) > w.budget {
			return batch, nil
		}
		after, limit := w.cursor, max(w.expect, smallestFetch)
		if w.fetched > 0 {
			limit = largestFetch
		}
		if len(w.ahead) > 0 {
			after = w.ahead[len(w.ahead)-1].ID
		}
		limit = min(limit, w.budget+1-len(w.ahead))
		page, err := rows.older(ctx, reader, w.filter.Status == Unread, after, limit)
		if err != nil {
			return nil, err
		}
		w.ahead, w.fetched, w.exhausted = append(w.ahead, page...), w.fetched+len(page), len(page) < limit
	}
}

// examine moves the cursor through a batch, and over the rows that fill left out.
func (w *walk) examine(shaper *shaper, batch []Row) {
	whole := len(batch) < w.expect
	for w.budget > 0 && len(w.ahead) > 0 && (whole || len(batch) > 0) {
		row := w.ahead[0]
		if len(batch) > 0 && batch[0].ID == row.ID {
			batch = batch[1:]
			if n := shaper.shape(row); w.filter.matches(&n) && !w.visit(&n) {
				w.stopped = true
				return
			}
		}
		w.ahead, w.cursor, w.budget = w.ahead[1:], row.ID, w.budget-1
	}
	w.expect = min(2*w.expect, largestRound)
}
