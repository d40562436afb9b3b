package bank

import (
	"crypto/rand"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
)

const entriesShown = 50

// entry is one line of one account's ledger.
type entry struct {
	// ID is the payment's reference, the same on both of its sides.
	ID        string `json:"id" dynamodbav:"id"`
	AccountID string `json:"accountId" dynamodbav:"accountId"`
	// Type is deposit, withdrawal, transfer-out, transfer-in, move-out or move-in.
	Type string `json:"type" dynamodbav:"type"`
	// Status is always "completed": this bank settles at once.
	Status string `json:"status" dynamodbav:"status"`
	// Amount is in cents, and negative for money that left.
	Amount       int64     `json:"amount" dynamodbav:"amount"`
	Counterparty string    `json:"counterparty,omitempty" dynamodbav:"counterparty,omitempty"`
	Note         string    `json:"note,omitempty" dynamodbav:"note,omitempty"`
	CreatedAt    time.Time `json:"createdAt" dynamodbav:"createdAt"`
	// IdempotencyKey is stored on the sender's own entries only, so no listing
	// can show it to a payee.
	IdempotencyKey string `json:"idempotencyKey,omitempty" dynamodbav:"idempotencyKey,omitempty"`
}

func newReference() string { return "TX-" + rand.Text()[:12] }

func (b *bank) post(e entry) write {
	e.Status, e.CreatedAt = "completed", e.CreatedAt.UTC()
	return b.table.insert(key("ledger#"+e.AccountID, sortable(e.CreatedAt)+"#"+e.ID), e)
}

// listEntries lists an account's latest entries, or those written under a key.
func (b *bank) listEntries(_ http.ResponseWriter, r *http.Request) (any, error) {
	ctx, query := r.Context(), r.URL.Query()
	a, err := b.accountOf(ctx, sessionOf(ctx).customer(), query.Get("accountId"))
	if err != nil {
		return nil, err
	}
	if !a.Open {
		return nil, errAccountClosed
	}
	var index *string
	where := partition("ledger#" + a.ID)
	if query.Has("idempotencyKey") {
		sent := query.Get("idempotencyKey")
		if sent == "" || len(sent) > 255 {
			return nil, invalid("idempotencyKey must be 1 to 255 characters.")
		}
		index, where = new(byKey), where.And(expression.Key("idempotencyKey").Equal(expression.Value(sent)))
	}
	page := list[entry]{Items: []entry{}}
	err = b.table.query(ctx, index, where, entriesShown, &page.Items)
	return page, err
}
