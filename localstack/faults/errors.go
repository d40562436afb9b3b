package faults

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ErrDown is what a call gets from Down, and from a process that has crashed.
// Nothing retries it, so a test need not wait out a back-off.
var ErrDown = errors.New("faults: no answer")

// Down fails the call without sending it.
func Down(context.Context, Call, Send) (any, error) { return nil, ErrDown }

// Throttle refuses the call for want of capacity. A transaction hears of it
// only through a cancellation reason.
func Throttle(_ context.Context, call Call, _ Send) (any, error) {
	return nil, refuse(call, "ThrottlingError", &types.ProvisionedThroughputExceededException{})
}

// Conflict refuses a write as if another transaction held its item.
func Conflict(_ context.Context, call Call, _ Send) (any, error) {
	return nil, refuse(call, "TransactionConflict", &types.TransactionConflictException{})
}

func refuse(call Call, reason string, plain error) error {
	transaction, ok := call.Input.(*dynamodb.TransactWriteItemsInput)
	if !ok {
		return plain
	}
	reasons := make([]types.CancellationReason, len(transaction.TransactItems))
	for i := range reasons {
		reasons[i].Code = aws.String("None")
	}
	reasons[len(reasons)-1].Code = &reason
	return &types.TransactionCanceledException{CancellationReasons: reasons}
}

// LoseReply lets the call land, then resets the connection.
func LoseReply(ctx context.Context, call Call, send Send) (any, error) {
	_, _ = send(ctx, call.Input)
	return nil, &smithyhttp.RequestSendError{Err: &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}}
}

// Crash is a process that dies after a number of calls.
type Crash struct {
	// After is how many calls land. The process never sees the last one's reply.
	After int

	mu   sync.Mutex
	seen int
}

// Fault is the crash as a Fault, for Injector.Always.
func (c *Crash) Fault(ctx context.Context, call Call, send Send) (any, error) {
	c.mu.Lock()
	c.seen++
	n := c.seen
	c.mu.Unlock()
	if n < c.After {
		return send(ctx, call.Input)
	}
	if n == c.After {
		_, _ = send(ctx, call.Input)
	}
	return nil, ErrDown
}

// Happened reports whether the process got as far as its crash.
func (c *Crash) Happened() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen >= max(c.After, 1)
}

// Before runs meanwhile just before the call is sent: the caller has stalled,
// and the world moves on.
func Before(meanwhile func()) Fault {
	return func(ctx context.Context, call Call, send Send) (any, error) {
		meanwhile()
		// A request that is on its way lands however long it took.
		return send(context.WithoutCancel(ctx), call.Input)
	}
}
