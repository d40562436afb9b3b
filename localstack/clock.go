package localstack

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/belfry-notify/belfry/localstack/internal/reply"
)

const (
	maxAhead = 100 * 365 * 24 * time.Hour
	// The clock keeps running, so a time that was just reached is already past.
	justNow = time.Minute
)

var errOutOfRange = errors.New("now is out of range")

// clock runs at the real one's pace, some way ahead of it. The lead is saved,
// because leases and expiry would misbehave if a restart turned time back.
type clock struct {
	mu    sync.RWMutex
	ahead time.Duration
	save  func(ahead time.Duration) error
}

func newClock(ahead time.Duration, save func(time.Duration) error) *clock {
	return &clock{ahead: ahead, save: save}
}

func (c *clock) now() time.Time {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return time.Now().Add(c.ahead).UTC()
}

// advanceTo returns how far the clock jumped.
func (c *clock) advanceTo(t time.Time) (time.Duration, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ahead := time.Until(t)
	switch {
	case ahead < c.ahead-justNow:
		return 0, fmt.Errorf("%w: the clock reads %s and only moves forward", errOutOfRange, time.Now().Add(c.ahead).UTC().Format(time.RFC3339))
	case ahead > maxAhead:
		return 0, fmt.Errorf("%w: the clock moves at most 100 years", errOutOfRange)
	case ahead <= c.ahead:
		return 0, nil
	}
	if err := c.save(ahead); err != nil {
		return 0, err
	}
	jump := ahead - c.ahead
	c.ahead = ahead
	return jump, nil
}

type clockBody struct {
	Now time.Time `json:"now"`
}

// serveClock is POST /_dev/clock. Without a time it only runs the schedules.
func (s *stack) serveClock(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.info.SecretKey)) != 1 {
		reply.Problem(w, http.StatusUnauthorized, "UNAUTHENTICATED", "send the secret key from dev.json as Authorization: Bearer <key>")
		return
	}
	body := clockBody{Now: s.clock.now()}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		reply.Problem(w, http.StatusBadRequest, "MALFORMED_JSON", `the body must be like {"now": "2030-01-31T09:00:00Z"}: `+err.Error())
		return
	}
	// What was sent a moment ago happened before the jump.
	err := s.settle(r.Context())
	var jump time.Duration
	if err == nil {
		jump, err = s.clock.advanceTo(body.Now)
	}
	if err == nil {
		s.sockets.Skip(jump)
		err = s.settle(r.Context())
	}
	switch {
	case errors.Is(err, errOutOfRange):
		reply.Problem(w, http.StatusUnprocessableEntity, "INVALID_FIELD", err.Error())
	case err != nil:
		reply.Problem(w, http.StatusServiceUnavailable, "SERVICE_UNAVAILABLE", err.Error())
	default:
		reply.JSON(w, clockBody{Now: s.clock.now()})
	}
}
