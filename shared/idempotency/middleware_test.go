package idempotency_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/shared/idempotency"
)

func TestARepeatGetsTheFirstAnswerFor24Hours(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.send(func(w http.ResponseWriter, r *http.Request) {
		read, _ := io.ReadAll(r.Body)
		assert.Equal(t, body, read)
		assert.Equal(t, "key-1", idempotency.ClaimOf(r.Context()).Key())
		w.Header().Set("Set-Cookie", "session=private")
		f.pay(w, r)
	}, request{key: `"key-1"`})
	assert.Equal(t, "201", first.summary())
	assert.Equal(t, "session=private", first.Header().Get("Set-Cookie"))

	f.clock.Advance(24*time.Hour - time.Second)
	second := f.send(f.pay, request{})

	assert.Equal(t, "201 replayed", second.summary())
	assert.Equal(t, first.Body.String(), second.Body.String())
	assert.Equal(t, first.Header().Get("Location"), second.Header().Get("Location"))
	assert.Empty(t, second.Header().Get("Set-Cookie"))
	assert.NotRegexp(t, `key-1|"lin"`, f.stored(), "the record holds neither key nor body")
	assert.Equal(t, 1, f.effects())
	f.clock.Advance(time.Second)
	assert.Equal(t, "201", f.again())
}

func TestAKeyBelongsToOneCallerMethodAndRouteAndToOneContent(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		request
		want string
	}{
		{request{}, "201"},
		{request{caller: "kim"}, "201"},
		{request{method: http.MethodPut}, "201"},
		{request{target: "/refunds"}, "201"},
		{request{body: `{"to":"kim"}`}, reused},
		{request{body: `{"to": "lin"}`}, reused},
		{request{target: "/payments?to=kim"}, reused},
		{request{target: "/accounts/1/payments"}, "201"},
		{request{target: "/accounts/1/payments"}, "201 replayed"},
		{request{target: "/accounts/2/payments"}, reused},
	} {
		assert.Equal(t, c.want, f.send(f.pay, c.request).summary(), "%+v", c.request)
	}
	assert.Equal(t, 5, f.effects())
}

func TestBadRequestsAreRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	twoKeys, cutShort := request{}.build(t.Context()), request{}.build(t.Context())
	twoKeys.Header.Add("Idempotency-Key", "key-2")
	cutShort.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))

	for _, c := range []struct {
		answer
		want string
	}{
		{f.send(f.pay, request{caller: " ", key: " "}), "401 UNAUTHENTICATED"},
		{f.send(f.pay, request{key: " "}), "400 IDEMPOTENCY_KEY_MISSING"},
		{f.send(f.pay, request{key: "Zoë"}), "400 IDEMPOTENCY_KEY_INVALID"},
		{f.serve(f.pay, twoKeys), "400 IDEMPOTENCY_KEY_INVALID"},
		{f.send(f.pay, request{body: strings.Repeat("x", 256<<10+1)}), "413 BODY_TOO_LARGE"},
		{f.serve(f.pay, cutShort), "503 SERVICE_UNAVAILABLE"},
	} {
		assert.Equal(t, c.want, c.summary())
		assert.Equal(t, "application/problem+json", c.Header().Get("Content-Type"))
		assert.NotEmpty(t, c.TraceID)
	}
	read := f.send(func(w http.ResponseWriter, r *http.Request) {
		assert.Nil(t, idempotency.ClaimOf(r.Context()))
		w.WriteHeader(http.StatusTeapot)
	}, request{method: http.MethodGet, key: " "})
	assert.Equal(t, "418", read.summary(), "a read needs no key")
	assert.Empty(t, f.faults.Calls())
}

func TestASuccessThatWritesNothingIsStoredToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	assert.Equal(t, "200", f.send(func(http.ResponseWriter, *http.Request) {}, request{}).summary())
	assert.Equal(t, "200 replayed", f.again())

	alreadyDone := func(w http.ResponseWriter, r *http.Request) {
		assert.Error(t, f.commit(r.Context(), f.impossible()))
		w.WriteHeader(http.StatusNoContent)
	}
	assert.Equal(t, "204", f.send(alreadyDone, request{key: "k"}).summary())
	assert.Equal(t, "204 replayed", f.send(f.pay, request{key: "k"}).summary())
	assert.Zero(t, f.effects())
}

func TestG7RequestsThatRaceHaveOneEffect(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const keys, racers = 8, 6
	var race sync.WaitGroup
	for i := range keys * racers {
		race.Go(func() {
			// Racers that refuse free the key under the others' feet.
			handler := f.pay
			if i%2 == 0 {
				handler = http.NotFound
			}
			q := request{key: fmt.Sprint(i / racers), body: fmt.Sprint(i % 3)}
			for range 3 {
				assert.Contains(t, []string{"201", "201 replayed", "404", inFlight, reused}, f.send(handler, q).summary())
			}
		})
	}
	race.Wait()
	for key := range keys {
		f.send(f.pay, request{key: fmt.Sprint(key)})
	}
	assert.Equal(t, keys, f.effects())
}

func TestAnUnsafeConfigIsRefused(t *testing.T) {
	t.Parallel()
	store, caller := newFixture(t).store, func(*http.Request) string { return "ada" }
	for want, cfg := range map[string]idempotency.Config{
		"Store":   {Caller: caller},
		"Caller":  {Store: store},
		"Secret":  {Store: &idempotency.Store{Client: store.Client, Table: "t", Secret: []byte("short")}, Caller: caller},
		"Timeout": {Store: store, Caller: caller, Timeout: 61 * time.Second},
	} {
		_, err := idempotency.Middleware(cfg)
		require.ErrorContains(t, err, want)
	}
}
