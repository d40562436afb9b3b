package testbed

import (
	"sync/atomic"
	"time"
)

// Epoch is where every Clock starts. It lies ahead, so that no endpoint's own
// clock takes a test's items for expired.
var Epoch = time.Date(2040, time.March, 1, 9, 0, 0, 0, time.UTC)

// Clock stands still until it is advanced. The zero value reads Epoch.
type Clock struct {
	elapsed atomic.Int64
}

// Now is the clock's time.
func (c *Clock) Now() time.Time { return Epoch.Add(time.Duration(c.elapsed.Load())) }

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }
