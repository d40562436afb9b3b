package lease_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/shared/lease"
	"github.com/belfry-notify/belfry/shared/schema"
)

// sweep makes one pass over the rows that are due.
func sweep(ctx context.Context, queue *lease.Queue, do func(context.Context, lease.Item) error) error {
	due, err := queue.Due(ctx, 100)
	if err != nil {
		return err
	}
	for _, candidate := range due {
		l, err := queue.Claim(ctx, candidate.Key)
		if errors.Is(err, lease.ErrRefused) {
			continue // Another worker was quicker.
		} else if err != nil {
			return err
		}
		work, cancel := l.Context(ctx)
		step := lease.Finish()
		if do(work, l.Row) != nil {
			step = lease.Fail("work failed")
		}
		cancel()
		if err := l.Commit(ctx, step); err != nil && !errors.Is(err, lease.ErrLost) {
			return err
		}
	}
	return nil
}

// A worker claims what is due and finishes it.
func Example() {
	ctx, app := context.Background(), newApp()
	queue := must(lease.New(lease.Config{
		Client: app.client, Table: app.table, Key: []string{"id"},
		Name: "invoices", Holder: lease.HolderName("billing"),
	}))

	row := lease.Item{"id": text("invoice-1")}
	queue.Enqueue(row, time.Now().Add(-time.Minute))
	must(app.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &app.table, Item: row}))

	check(sweep(ctx, queue, func(_ context.Context, row lease.Item) error {
		fmt.Println("sending", textOf(row["id"]))
		return nil
	}))
	fmt.Println(len(must(queue.List(ctx))), "left")
	// Output:
	// sending invoice-1
	// 0 left
}

// When a holder stalls, another worker goes on from its cursor, and the first
// can no longer write.
func Example_takeover() {
	ctx, app := context.Background(), newApp()
	key := app.add("export-1")

	first := must(app.queue("worker-a").Claim(ctx, key))
	check(first.Commit(ctx, lease.Progress().Set("cursor", text("page-2"))))

	_, err := app.queue("worker-b").Claim(ctx, key)
	fmt.Println(err)

	app.clock.Advance(2 * time.Minute)
	second := must(app.queue("worker-b").Claim(ctx, key))
	fmt.Println("worker-b resumes at", textOf(second.Row["cursor"]))
	fmt.Println("worker-a:", first.Commit(ctx, lease.Finish()))
	// Output:
	// claim refused: another worker holds the row
	// worker-b resumes at page-2
	// worker-a: lease lost
}

func ExamplePark() {
	ctx, app := context.Background(), newApp()
	queue := app.queue("worker-a")

	l := must(queue.Claim(ctx, app.add("mail-1")))
	check(l.Commit(ctx, lease.Park(app.clock.Now().Add(time.Hour), "quota reached")))

	parked := must(queue.List(ctx))[0]
	fmt.Printf("%s: waits %v\n", parked.Reason, parked.Due.Sub(app.clock.Now()))
	fmt.Println("due now:", len(must(queue.Due(ctx, 10))))
	app.clock.Advance(time.Hour)
	fmt.Println("due in an hour:", len(must(queue.Due(ctx, 10))))
	// Output:
	// quota reached: waits 1h0m0s
	// due now: 0
	// due in an hour: 1
}

func ExampleQueue_ClaimSlot() {
	ctx, app := context.Background(), newApp()
	slots := []lease.Item{{"id": text("slot-0")}, {"id": text("slot-1")}}

	first := must(app.queue("worker-a").ClaimSlot(ctx, slots...))
	must(app.queue("worker-b").ClaimSlot(ctx, slots...))
	_, err := app.queue("worker-c").ClaimSlot(ctx, slots...)
	fmt.Println("a third worker runs:", !errors.Is(err, lease.ErrHeld))

	check(first.Commit(ctx, lease.Release()))
	_, err = app.queue("worker-c").ClaimSlot(ctx, slots...)
	fmt.Println("after a release:", err == nil)
	// Output:
	// a third worker runs: false
	// after a release: true
}

// The result of the work commits with the step, so only the current holder's is kept.
func ExampleLease_Commit() {
	ctx, app := context.Background(), newApp()
	key := app.add("order-1")
	receipt := func(by string) types.TransactWriteItem {
		return types.TransactWriteItem{Put: &types.Put{TableName: &app.table, Item: lease.Item{"id": text("receipt-1"), "by": text(by)}}}
	}

	stalled := must(app.queue("worker-a").Claim(ctx, key))
	app.clock.Advance(2 * time.Minute)
	current := must(app.queue("worker-b").Claim(ctx, key))

	check(current.Commit(ctx, lease.Finish(), receipt("worker-b")))
	fmt.Println("worker-a:", stalled.Commit(ctx, lease.Finish(), receipt("worker-a")))

	stored := must(app.client.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &app.table, Key: lease.Item{"id": text("receipt-1")}, ConsistentRead: new(true),
	}))
	fmt.Println("receipt by", textOf(stored.Item["by"]))
	// Output:
	// worker-a: lease lost
	// receipt by worker-b
}

// app stands in for your own: a client, a table keyed by "id" that has the due
// index, and a clock that the examples move.
type app struct {
	client *dynamodb.Client
	table  string
	clock  testbed.Clock
}

func newApp() *app {
	client, _ := testbed.Client()
	a := &app{client: client, table: "example-" + rand.Text()}
	check(testbed.Emulator().CreateTable(context.Background(), a.table, schema.Table{
		PartitionKey: schema.Attribute{Name: "id", Type: types.ScalarAttributeTypeS},
		Indexes:      []schema.Index{schema.DueIndex()},
	}))
	return a
}

func (a *app) queue(holder string) *lease.Queue {
	return must(lease.New(lease.Config{Client: a.client, Table: a.table, Key: []string{"id"}, Name: "jobs", Holder: holder, Now: a.clock.Now}))
}

// add stores a row that is due now, and returns its key.
func (a *app) add(id string) lease.Item {
	row := lease.Item{"id": text(id)}
	a.queue("producer").Enqueue(row, a.clock.Now())
	must(a.client.PutItem(context.Background(), &dynamodb.PutItemInput{TableName: &a.table, Item: row}))
	return lease.Item{"id": text(id)}
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func textOf(value types.AttributeValue) string { return value.(*types.AttributeValueMemberS).Value }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
