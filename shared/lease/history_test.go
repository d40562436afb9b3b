package lease_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/localstack/faults"
)

var seedFlag = flag.Uint64("seed", 0, "seed of the random traffic; 0 picks one")

func TestG8HistoriesUnderFaultsAndSkewAreLinearizable(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*seedFlag, rand.Uint64())
	t.Logf("repeat with -seed=%d", seed)
	r := &recorder{fixture: newFixture(t)}

	r.randomTraffic(seed)

	require.NoError(t, validate(r.history))
	seen := map[outcome]int{}
	for _, op := range r.history {
		seen[op.Output.(reply).Outcome]++
	}
	t.Log(seen)
	for _, outcome := range []outcome{done, held, lost, unknown} {
		assert.Positive(t, seen[outcome], "the traffic was too tame to end in %q", outcome)
	}
}

func TestTheCheckerRejectsAHistoryWithABrokenFence(t *testing.T) {
	t.Parallel()
	intact := faults.Before(func() {})
	// The write goes through whatever token the row has.
	broken := func(ctx context.Context, call faults.Call, send faults.Send) (any, error) {
		in := *call.Input.(*dynamodb.UpdateItemInput)
		in.ConditionExpression = new(*in.ConditionExpression + " OR attribute_exists(pk)")
		return send(ctx, &in)
	}
	// The same, but the holder is told that it lost: only the cursor gives it away.
	hidden := func(ctx context.Context, call faults.Call, send faults.Send) (any, error) {
		out, err := send(ctx, call.Input)
		if err != nil {
			_, _ = broken(ctx, call, send)
		}
		return out, err
	}
	staleWrite := func(fence faults.Fault) []porcupine.Operation {
		r := &recorder{fixture: newFixture(t)}
		r.enqueue("job", at(0))
		first, second := r.actor(0, 0, fence), r.actor(1, term, intact)
		require.Equal(t, done, first.claim("job"))
		require.Equal(t, done, second.claim("job"))
		require.Equal(t, done, second.commit(request{Action: progress}))
		first.commit(request{Action: progress})
		r.inspect("job")
		return r.history
	}

	require.NoError(t, validate(staleWrite(intact)))
	require.ErrorContains(t, validate(staleWrite(broken)), "G8")
	require.ErrorContains(t, validate(staleWrite(hidden)), "G8")
}

// validate checks that each row's calls can be put in an order that respects
// real time and that the model allows.
func validate(history []porcupine.Operation) error {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{rowState{}} },
		Step: func(state, in, out any) []any {
			var states []any
			for _, next := range state.(rowState).next(in.(request), out.(reply)) {
				states = append(states, next)
			}
			return states
		},
	}
	byRow := map[string][]porcupine.Operation{}
	for _, op := range history {
		row := op.Input.(request).Row
		byRow[row] = append(byRow[row], op)
	}
	for row, ops := range byRow {
		if !porcupine.CheckOperations(model.ToModel(), ops) {
			return fmt.Errorf("G8: no order of these calls on row %s is one that a lease allows:\n%s", row, describe(ops))
		}
	}
	return nil
}

func describe(ops []porcupine.Operation) string {
	var text strings.Builder
	for _, op := range ops {
		fmt.Fprintf(&text, "%d-%d actor %d: %+v -> %+v\n", op.Call, op.Return, op.ClientId, op.Input, op.Output)
	}
	return text.String()
}
