package main

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/localstack/faults"
	"github.com/belfry-notify/belfry/shared/schema"
)

// writeUnits counts every write from the POST to the end of the fan-out, at the default settings.
func writeUnits(ctx context.Context, l *lab) ([]figure, error) {
	const people = 2_000
	d, err := l.deploy(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.load(ctx, uuids(people)); err != nil {
		return nil, err
	}
	m := newMeter(l.aws.Config(), d.tables)
	var injector faults.Injector
	injector.Always(faults.Any, m.observe)
	d.options.AWS = new(injector.Wrap(l.aws.Config()))
	if err := d.restart(ctx); err != nil {
		return nil, err
	}
	id, err := d.announce(ctx)
	if err != nil {
		return nil, err
	}
	err = d.expand(ctx, d.fanout, id, people)
	return []figure{atMost("Write units per in-app recipient, indexes included", float64(m.units)/people, 2.1)}, err
}

type item = map[string]types.AttributeValue

// meter prices writes by AWS's rules. An update is priced on the whole item,
// so the meter reads each item before and after.
type meter struct {
	db     *dynamodb.Client
	tables map[string]schema.Table

	mu    sync.Mutex
	units int
}

func newMeter(cfg aws.Config, names schema.Names) *meter {
	return &meter{db: dynamodb.NewFromConfig(cfg), tables: map[string]schema.Table{
		names.Intake: schema.Intake(), names.Inbox: schema.Inbox(), names.Work: schema.Work(), names.Directory: schema.Directory(),
	}}
}

// target is an item that a call writes, by its key or in full.
type target struct {
	table *string
	item  item
}

func (m *meter) observe(ctx context.Context, call faults.Call, send faults.Send) (any, error) {
	targets, factor, err := targetsOf(call.Input)
	if err != nil {
		return nil, err
	}
	before, err := m.read(ctx, targets)
	if err != nil {
		return nil, err
	}
	out, sendErr := send(ctx, call.Input)
	after, err := m.read(ctx, targets)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, t := range targets {
		m.units += factor * price(m.tables[*t.table], before[i], after[i])
	}
	return out, sendErr
}

func targetsOf(input any) (targets []target, factor int, err error) {
	switch in := input.(type) {
	case *dynamodb.PutItemInput:
		return []target{{in.TableName, in.Item}}, 1, nil
	case *dynamodb.UpdateItemInput:
		return []target{{in.TableName, in.Key}}, 1, nil
	case *dynamodb.DeleteItemInput:
		return []target{{in.TableName, in.Key}}, 1, nil
	case *dynamodb.TransactWriteItemsInput:
		for _, w := range in.TransactItems {
			switch {
			case w.Put != nil:
				targets = append(targets, target{w.Put.TableName, w.Put.Item})
			case w.Update != nil:
				targets = append(targets, target{w.Update.TableName, w.Update.Key})
			case w.Delete != nil:
				targets = append(targets, target{w.Delete.TableName, w.Delete.Key})
			default:
				targets = append(targets, target{w.ConditionCheck.TableName, w.ConditionCheck.Key})
			}
		}
		return targets, 2, nil
	case *dynamodb.GetItemInput, *dynamodb.BatchGetItemInput, *dynamodb.QueryInput:
		return nil, 0, nil
	}
	return nil, 0, fmt.Errorf("the meter has no price for %T", input)
}

func (m *meter) read(ctx context.Context, targets []target) ([]item, error) {
	items := make([]item, len(targets))
	for i, t := range targets {
		out, err := m.db.GetItem(ctx, &dynamodb.GetItemInput{TableName: t.table, Key: pick(t.item, keysOf(m.tables[*t.table])), ConsistentRead: aws.Bool(true)})
		if err != nil {
			return nil, err
		}
		items[i] = out.Item
	}
	return items, nil
}

// price is the cost of one plain write. A write that is refused costs its unit too.
func price(table schema.Table, before, after item) int {
	units := max(1, kilobytes(before), kilobytes(after))
	for _, index := range table.Indexes {
		keys := []string{index.PartitionKey.Name, index.SortKey.Name}
		was, is := entry(table, index, before), entry(table, index, after)
		switch {
		case reflect.DeepEqual(was, is):
		case reflect.DeepEqual(pick(was, keys), pick(is, keys)):
			units += max(kilobytes(was), kilobytes(is))
		default:
			units += kilobytes(was) + kilobytes(is)
		}
	}
	return units
}

// entry is what an index holds of an item, or nil.
func entry(table schema.Table, index schema.Index, it item) item {
	switch {
	case it[index.SortKey.Name] == nil:
		return nil
	case index.Include == nil:
		return it
	}
	return pick(it, slices.Concat(keysOf(table), []string{index.PartitionKey.Name, index.SortKey.Name}, index.Include))
}

func keysOf(table schema.Table) []string {
	return []string{table.PartitionKey.Name, table.SortKey.Name}
}

func pick(it item, names []string) item {
	picked := item{}
	for _, name := range names {
		if it[name] != nil {
			picked[name] = it[name]
		}
	}
	return picked
}

func kilobytes(it item) int { return (sizeOf(it) + 1023) / 1024 }

func sizeOf(it item) (size int) {
	for name, value := range it {
		size += len(name) + valueSize(value)
	}
	return size
}

func valueSize(value types.AttributeValue) (size int) {
	switch v := value.(type) {
	case *types.AttributeValueMemberS:
		return len(v.Value)
	case *types.AttributeValueMemberB:
		return len(v.Value)
	case *types.AttributeValueMemberN:
		return (len(v.Value)+1)/2 + 1
	case *types.AttributeValueMemberM:
		return 3 + len(v.Value) + sizeOf(v.Value)
	case *types.AttributeValueMemberL:
		for _, element := range v.Value {
			size += 1 + valueSize(element)
		}
		return 3 + size
	}
	return 1 // A boolean or a null; Belfry stores no sets.
}
