// Package bank is a small bank that shows Belfry's idempotency protocol and its
// security notices at work. It uses Belfry's public packages only.
package bank

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/belfry-notify/belfry/shared/capture"
	"github.com/belfry-notify/belfry/shared/idempotency"
)

//go:embed static
var static embed.FS

// Config says where the bank keeps its data, and which Belfry it tells.
type Config struct {
	DynamoDB *dynamodb.Client
	// Table is the bank's own. It is created if it is missing.
	Table       string
	IntakeTable string
	// BelfryURL is where New saves the bank's kinds and customers. If it is
	// empty, the bank's events wait until somebody has.
	BelfryURL string
	// SecretKey is Belfry's producer key. The bank derives its own keys from it,
	// to have nothing more to set up; a real one would keep them apart.
	SecretKey string
	// PickupDir holds the mail that the page shows.
	PickupDir string
	// Now defaults to time.Now, and Logger to slog.Default().
	Now    func() time.Time
	Logger *slog.Logger
}

type bank struct {
	Config
	table  table
	intake capture.Intake
}

// New prepares the bank's table and customers, and returns the handler of
// everything under /bank/.
func New(ctx context.Context, cfg Config) (http.Handler, error) {
	if cfg.DynamoDB == nil || cfg.Table == "" || cfg.IntakeTable == "" || cfg.SecretKey == "" {
		return nil, errors.New("bank: Config needs DynamoDB, Table, IntakeTable and SecretKey")
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.Default()
	}
	b := &bank{Config: cfg, table: table{cfg.DynamoDB, cfg.Table}, intake: capture.Intake{Table: cfg.IntakeTable, Now: cfg.Now}}
	for _, prepare := range []func(context.Context) error{b.table.create, b.seed, b.register} {
		if err := prepare(ctx); err != nil {
			return nil, fmt.Errorf("set up the bank: %w", err)
		}
	}
	return b.routes()
}

func (b *bank) routes() (http.Handler, error) {
	once, err := idempotency.Middleware(idempotency.Config{
		Store:  &idempotency.Store{Client: b.DynamoDB, Table: b.Table, Secret: b.secret("fingerprints"), Now: b.Now},
		Caller: func(r *http.Request) string { return sessionOf(r.Context()).Subject },
		Logger: b.Logger,
	})
	if err != nil {
		return nil, err
	}
	page, err := fs.Sub(static, "static")
	if err != nil {
		return nil, err
	}
	private := func(e endpoint) http.Handler { return b.authenticate(b.serve(e)) }
	keyed := func(e endpoint) http.Handler { return b.authenticate(once(b.serve(e))) }

	mux := http.NewServeMux()
	mux.Handle("GET /bank/", http.StripPrefix("/bank", http.FileServerFS(page)))
	mux.Handle("GET /bank/api/customers", b.serve(b.listCustomers))
	mux.Handle("POST /bank/api/session", b.serve(b.signIn))
	mux.Handle("POST /bank/api/session/elevation", private(b.elevate))
	mux.Handle("GET /bank/api/me", private(b.me))
	mux.Handle("GET /bank/api/mail", private(b.listMail))
	mux.Handle("POST /bank/api/pin", keyed(b.setPIN))
	mux.Handle("POST /bank/api/pin/change", keyed(b.changePIN))
	mux.Handle("POST /bank/api/accounts", keyed(b.openAccount))
	mux.Handle("POST /bank/api/accounts/{id}/close", private(b.closeAccount))
	mux.Handle("GET /bank/api/accounts/{id}/full-number", private(b.revealNumber))
	mux.Handle("GET /bank/api/transactions", private(b.listEntries))
	mux.Handle("POST /bank/api/authorizations", private(b.authorize))
	mux.Handle("POST /bank/api/deposits", keyed(b.pay(deposit)))
	mux.Handle("POST /bank/api/withdrawals", keyed(b.pay(withdrawal)))
	mux.Handle("POST /bank/api/transfers", keyed(b.pay(transfer)))
	mux.Handle("POST /bank/api/moves", keyed(b.pay(move)))
	return protect(mux), nil
}

// secret derives the key for one purpose.
func (b *bank) secret(purpose string) []byte { return sign([]byte(b.SecretKey), "bank "+purpose) }

func sign(key []byte, message string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}
