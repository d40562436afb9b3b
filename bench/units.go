package main

import (
	"math"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/schema"
)

type item = map[string]types.AttributeValue

// readUnits is the cost of a call that succeeded. Finding nothing costs a unit too.
func readUnits(input, output any) (units float64) {
	read := func(bytes int, consistent *bool) float64 {
		blocks := max(1, math.Ceil(float64(bytes)/4096))
		if aws.ToBool(consistent) {
			return blocks
		}
		return blocks / 2
	}
	switch in := input.(type) {
	case *dynamodb.GetItemInput:
		return read(sizeOf(output.(*dynamodb.GetItemOutput).Item), in.ConsistentRead)
	case *dynamodb.QueryInput:
		bytes := 0
		for _, it := range output.(*dynamodb.QueryOutput).Items {
			bytes += sizeOf(it)
		}
		return read(bytes, in.ConsistentRead)
	case *dynamodb.BatchGetItemInput:
		for table, asked := range in.RequestItems {
			found := output.(*dynamodb.BatchGetItemOutput).Responses[table]
			units += float64(len(asked.Keys)-len(found)) * read(0, asked.ConsistentRead)
			for _, it := range found {
				units += read(sizeOf(it), asked.ConsistentRead)
			}
		}
	}
	return units
}

// storedBytes is the size that an item is billed for, with its index entries.
func storedBytes(table schema.Table, it item) int {
	const overhead = 100
	bytes := sizeOf(it) + overhead
	for _, index := range table.Indexes {
		if e := entry(table, index, it); e != nil {
			bytes += sizeOf(e) + overhead
		}
	}
	return bytes
}

// writeUnits is the cost of one plain write. A write that is refused costs its unit too.
func writeUnits(table schema.Table, before, after item) int {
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
	case it[index.SortKey.Name] == nil, index.PartitionKey.Name != "" && it[index.PartitionKey.Name] == nil:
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
