package bank_test

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack/faults"
)

var seed = flag.Int("seed", 1, "the seed of the G7 run")

const intents = 500

// The customers in testdata/g7.ts pay through the real client. They choose each
// request's fault and keep the time; hostileWorld carries out both.
func TestG7NoIntentMovesMoneyTwice(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *seed)
	f := newFixture(t)
	world := &hostileWorld{fixture: f, stalled: map[string]stalledCommit{}, seen: map[string]int{}}
	f.faults.Always(faults.Any, world.database)
	server := httptest.NewServer(world)
	defer server.Close()

	var report struct {
		Intents []struct {
			Note, Kind string
			Amount     int
			Paid       bool
		}
		Seen map[string]int
	}
	output := runScript(t, "testdata/g7.ts", "BANK_URL="+server.URL, "SEED="+strconv.Itoa(*seed), "INTENTS="+strconv.Itoa(intents))
	require.NoError(t, json.Unmarshal(output, &report))
	require.Len(t, report.Intents, intents)

	payments, ledgers, expected := map[string]map[string]bool{}, map[string]int{}, 3*(1250_00+4000_00)
	for _, entry := range f.scan(f.config.Table, "ledger#", "") {
		ledgers[text(entry["accountId"])] += cents(entry["amount"])
		note := text(entry["note"])
		if payments[note] == nil {
			payments[note] = map[string]bool{}
		}
		payments[note][text(entry["id"])] = true
	}
	for _, intent := range report.Intents {
		if !intent.Paid {
			assert.Empty(t, payments[intent.Note], "G7: %s was reported as refused", intent.Note)
			continue
		}
		assert.Len(t, payments[intent.Note], 1, "G7: %s was reported as paid", intent.Note)
		expected += intent.Amount * map[string]int{"deposit": 1, "withdrawal": -1}[intent.Kind]
	}
	total := 0
	for _, account := range f.scan(f.config.Table, "customer#", "account#") {
		assert.Equal(t, ledgers[text(account["id"])], cents(account["balance"]), "a balance is the sum of its ledger")
		total += cents(account["balance"])
	}
	assert.Equal(t, expected, total, "money is conserved")

	t.Logf("the client saw %v", report.Seen)
	t.Logf("the server saw %v", world.seen)
	for _, path := range []string{
		"NETWORK", "PARSE", "SERVICE_UNAVAILABLE", "IDEMPOTENCY_IN_FLIGHT", "AUTHORIZATION_EXPIRED", "INSUFFICIENT_FUNDS",
		"replayed", "applied", "found", "found after waiting", "started over",
	} {
		assert.Positive(t, report.Seen[path], "the run never reached %q", path)
	}
	for _, path := range []string{"deaths", "late commits applied", "old holders fenced"} {
		assert.Positive(t, world.seen[path], "the run never reached %q", path)
	}
}

// hostileWorld stands before the bank as its network, and behind it as its database.
type hostileWorld struct {
	*fixture
	mu      sync.Mutex
	stalled map[string]stalledCommit // By idempotency key.
	seen    map[string]int
}

// stalledCommit is a transaction that is still on its way when its server dies.
type stalledCommit struct {
	input *dynamodb.TransactWriteItemsInput
	// arrives is zero for one that arrives only after its claim was taken over.
	arrives time.Time
}

// fate is what happens to one request. The bank keeps nothing in memory, so a
// request that can make no more calls is a server that has died.
type fate struct {
	fault, key string
	crash      faults.Crash
	dead       bool
}

type fateKey struct{}

func (w *hostileWorld) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	elapsed, _ := strconv.Atoi(r.Header.Get("Test-Time"))
	w.advanceTo(testbed.Epoch.Add(time.Duration(elapsed) * time.Millisecond))
	f := &fate{fault: r.Header.Get("Test-Fault"), key: r.Header.Get("Idempotency-Key")}
	f.crash.After, _ = strconv.Atoi(r.Header.Get("Test-Calls"))

	answer := httptest.NewRecorder()
	if f.fault != "lost request" && f.fault != "502" {
		w.handler.ServeHTTP(answer, r.WithContext(context.WithValue(r.Context(), fateKey{}, f)))
	}
	switch {
	case f.dead || f.fault == "death" && f.crash.Happened():
		w.mu.Lock()
		w.seen["deaths"]++
		w.mu.Unlock()
		panic(http.ErrAbortHandler)
	case f.fault == "lost request" || f.fault == "lost reply":
		panic(http.ErrAbortHandler)
	case f.fault == "502" || f.fault == "504":
		status, _ := strconv.Atoi(f.fault)
		http.Error(out, "<h1>The gateway gave up</h1>", status)
	default:
		maps.Copy(out.Header(), answer.Header())
		out.WriteHeader(answer.Code)
		_, _ = io.Copy(out, answer.Body)
	}
}

func (w *hostileWorld) database(ctx context.Context, call faults.Call, send faults.Send) (any, error) {
	f := ctx.Value(fateKey{}).(*fate)
	commit, committing := call.Input.(*dynamodb.TransactWriteItemsInput)
	if committing = committing && f.key != ""; committing {
		w.overtake(f.key)
	}
	switch {
	case f.dead:
		return nil, faults.ErrDown
	case f.fault == "death" || f.fault == "outage":
		return f.crash.Fault(ctx, call, send)
	case committing && (f.fault == "late commit" || f.fault == "stalled commit"):
		stalled := stalledCommit{input: commit}
		if f.fault == "late commit" {
			stalled.arrives = w.clock.Now().Add(90 * time.Second)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stalled[f.key], f.dead = stalled, true
		return nil, faults.ErrDown
	case committing && f.fault == "commit unanswered":
		f.fault = ""
		return faults.LoseReply(ctx, call, send)
	}
	return send(ctx, call.Input)
}

func (w *hostileWorld) advanceTo(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock.Advance(max(0, now.Sub(w.clock.Now())))
	for key, stalled := range w.stalled {
		if !stalled.arrives.IsZero() && !stalled.arrives.After(now) && w.deliver(key) == nil {
			w.seen["late commits applied"]++
		}
	}
}

// overtake lets an old holder's commit arrive just before its successor's.
func (w *hostileWorld) overtake(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, waits := w.stalled[key]; waits && assert.Error(w.t, w.deliver(key), "G8: an old holder committed") {
		w.seen["old holders fenced"]++
	}
}

func (w *hostileWorld) deliver(key string) error {
	defer delete(w.stalled, key)
	_, err := w.direct.TransactWriteItems(w.t.Context(), w.stalled[key].input)
	return err
}
