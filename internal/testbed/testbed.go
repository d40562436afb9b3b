// Package testbed gives tests an emulator, tables of their own and a clock
// that they move.
package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/localstack/emulator"
	"github.com/belfry-notify/belfry/localstack/faults"
	"github.com/belfry-notify/belfry/shared/schema"
)

var running *emulator.Emulator

// Main is a package's TestMain: it runs the tests beside an emulator. If that
// cannot start, the run fails.
func Main(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "belfry-test-")
	if err != nil {
		return err
	}
	if running, err = emulator.Start(context.Background(), emulator.Options{Dir: dir, Progress: os.Stderr}); err != nil {
		return err
	}
	m.Run()
	if err := running.Stop(); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// Emulator is the emulator that Main started.
func Emulator() *emulator.Emulator { return running }

// Client returns a DynamoDB client, and the injector that its calls go through.
func Client() (*dynamodb.Client, *faults.Injector) {
	injector := new(faults.Injector)
	return dynamodb.NewFromConfig(injector.Wrap(running.Config())), injector
}

// Tables creates a fresh set of Belfry's tables.
func Tables(t testing.TB) schema.Names {
	t.Helper()
	names, err := running.CreateTables(t.Context(), uniqueName())
	require.NoError(t, err)
	return names
}

// Table creates one fresh table and returns its name.
func Table(t testing.TB, table schema.Table) string {
	t.Helper()
	name := uniqueName()
	require.NoError(t, running.CreateTable(t.Context(), name, table))
	return name
}

func uniqueName() string { return "test-" + rand.Text()[:10] }
