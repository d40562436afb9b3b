// Package faults makes the emulator's DynamoDB misbehave the way the real one
// does. It is SDK middleware, so the code under test runs unchanged.
package faults

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go/middleware"
)

// Call is one SDK call.
type Call struct {
	// Operation is the API's name for it, such as "UpdateItem".
	Operation string
	// Input is the SDK's input struct, such as *dynamodb.UpdateItemInput.
	Input any
}

// Send makes the real call with the given input.
type Send func(ctx context.Context, input any) (any, error)

// Fault stands in for a call. It may send it, changed or not, or answer itself.
type Fault func(ctx context.Context, call Call, send Send) (any, error)

// Match picks the calls that a fault applies to.
type Match func(Call) bool

// Any matches every call.
func Any(Call) bool { return true }

// Op matches calls of the given operations.
func Op(operations ...string) Match {
	return func(c Call) bool { return slices.Contains(operations, c.Operation) }
}

// On narrows m to the calls whose TableName is table. Batches and transactions have none.
func (m Match) On(table string) Match {
	return func(c Call) bool {
		field := reflect.ValueOf(c.Input).Elem().FieldByName("TableName")
		return m(c) && field.IsValid() && aws.ToString(field.Interface().(*string)) == table
	}
}

// Injector applies faults to the clients that it wraps, and records their calls.
type Injector struct {
	mu    sync.Mutex
	rules []*rule
	calls []Call
}

type rule struct {
	match Match
	fault Fault
	left  int // Negative for no limit.
}

// Wrap returns a copy of cfg whose clients go through the injector.
func (in *Injector) Wrap(cfg aws.Config) aws.Config {
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("faults", in.intercept), middleware.After)
	})
	return cfg
}

// Next applies fault to the next n calls that match.
func (in *Injector) Next(n int, match Match, fault Fault) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rules = append(in.rules, &rule{match: match, fault: fault, left: n})
}

// Always applies fault to every call that matches, until Heal.
func (in *Injector) Always(match Match, fault Fault) { in.Next(-1, match, fault) }

// Heal removes every fault.
func (in *Injector) Heal() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rules = nil
}

// Calls returns the calls made since it was last asked.
func (in *Injector) Calls() []Call {
	in.mu.Lock()
	defer in.mu.Unlock()
	calls := in.calls
	in.calls = nil
	return calls
}

// pick records a call and returns the first fault that applies to it.
func (in *Injector) pick(call Call) Fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.calls = append(in.calls, call)
	for _, r := range in.rules {
		if r.left != 0 && r.match(call) {
			r.left--
			return r.fault
		}
	}
	return func(ctx context.Context, call Call, send Send) (any, error) { return send(ctx, call.Input) }
}

func (in *Injector) intercept(ctx context.Context, request middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	call := Call{Operation: middleware.GetOperationName(ctx), Input: request.Parameters}
	if query, ok := call.Input.(*dynamodb.QueryInput); ok {
		call.Input = resumeAfterEmptyPage(query)
	}
	var metadata middleware.Metadata
	result, err := in.pick(call)(ctx, call, func(ctx context.Context, input any) (any, error) {
		out, sent, err := next.HandleInitialize(ctx, middleware.InitializeInput{Parameters: input})
		metadata = sent
		return out.Result, err
	})
	return middleware.InitializeOutput{Result: result}, metadata, err
}
