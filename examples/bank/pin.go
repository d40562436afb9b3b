package bank

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"math"
	"net/http"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"golang.org/x/crypto/bcrypt"

	"github.com/belfry-notify/belfry/shared/capture"
	"github.com/belfry-notify/belfry/shared/client"
	"github.com/belfry-notify/belfry/shared/idempotency"
)

const (
	maxWrongPINs = 5
	lockTerm     = 15 * time.Minute
)

var (
	pinFormat = regexp.MustCompile(`^[0-9]{6}$`)
	pinCost   = bcrypt.DefaultCost

	pinSet     = securityKind("bank-pin-set", "A PIN was set up for your bank accounts")
	pinChanged = securityKind("bank-pin-changed", "Your bank PIN was changed")
)

func securityKind(id, headline string) client.Kind {
	return client.Kind{
		ID: id, Label: "Security notice", Headline: headline, Icon: "key", Mandatory: true,
		Blocks: []client.Block{{Type: "note", Text: "This PIN now authorises every payment out of your accounts."}},
	}
}

// pin is a customer's PIN. Failures is never shown: all that a client learns is
// that the PIN is locked, and for how long.
type pin struct {
	Hash        string `dynamodbav:"hash"`
	Failures    int    `dynamodbav:"failures"`
	LockedUntil int64  `dynamodbav:"lockedUntil"`
}

func pinKey(c customer) item { return key(c.partition(), "pin") }

func (b *bank) pinOf(ctx context.Context, c customer) (p pin, err error) {
	err = b.table.get(ctx, pinKey(c), &p)
	return p, err
}

// pepper mixes in a secret that is not in the table, since a million PINs are
// soon tried against any hash.
func (b *bank) pepper(c customer, digits string) []byte {
	return hex.AppendEncode(nil, sign(b.secret("pins"), c.ID+" "+digits))
}

func (b *bank) hashPIN(c customer, digits string) (string, error) {
	if !pinFormat.MatchString(digits) {
		return "", invalid("A PIN is six digits.")
	}
	hash, err := bcrypt.GenerateFromPassword(b.pepper(c, digits), pinCost)
	return string(hash), err
}

// verifyPIN returns the PIN's hash if digits are right. It gives no verdict
// until the try has been counted, so guesses made at once get no more tries.
func (b *bank) verifyPIN(ctx context.Context, c customer, digits string) (hash string, err error) {
	if !pinFormat.MatchString(digits) {
		return "", invalid("A PIN is six digits.")
	}
	for {
		before, err := b.pinOf(ctx, c)
		if err == nil {
			err = before.usable(b.Now())
		}
		if err != nil {
			return "", err
		}
		right := bcrypt.CompareHashAndPassword([]byte(before.Hash), b.pepper(c, digits)) == nil
		after := before.tried(right, b.Now())
		count := set("failures", after.Failures).Set(expression.Name("lockedUntil"), expression.Value(after.LockedUntil))
		unchanged := is("hash", before.Hash).And(is("failures", before.Failures), is("lockedUntil", before.LockedUntil))
		switch err := b.table.transact(ctx, b.table.update(pinKey(c), count, unchanged)); {
		case refused(err, 0, nil):
			continue
		case err != nil:
			return "", err
		case right:
			return before.Hash, nil
		}
		if err := after.usable(b.Now()); err != nil {
			return "", err
		}
		return "", errWrongPIN
	}
}

func (p pin) usable(now time.Time) error {
	if p.Hash == "" {
		return errNoPIN
	}
	if left := time.Unix(p.LockedUntil, 0).Sub(now); left > 0 {
		locked := errLocked
		locked.RetryAfterSeconds = int(math.Ceil(left.Seconds()))
		return locked
	}
	return nil
}

func (p pin) tried(right bool, now time.Time) pin {
	switch p.Failures++; {
	case right:
		p.Failures = 0
	case p.Failures == maxWrongPINs:
		p.Failures, p.LockedUntil = 0, now.Add(lockTerm).Unix()
	}
	return p
}

func (b *bank) setPIN(_ http.ResponseWriter, r *http.Request) (any, error) {
	var in struct {
		PIN string `json:"pin"`
	}
	if err := readJSON(r, &in); err != nil {
		return nil, err
	}
	c := sessionOf(r.Context()).customer()
	hash, err := b.hashPIN(c, in.PIN)
	if err != nil {
		return nil, err
	}
	err = b.commitPIN(r.Context(), c, pinSet, b.table.insert(pinKey(c), pin{Hash: hash}))
	if refused(err, 0, nil) {
		return nil, errHasPIN
	}
	return struct{}{}, err
}

func (b *bank) changePIN(_ http.ResponseWriter, r *http.Request) (any, error) {
	var in struct {
		CurrentPIN string `json:"currentPin"`
		PIN        string `json:"pin"`
	}
	if err := readJSON(r, &in); err != nil {
		return nil, err
	}
	c := sessionOf(r.Context()).customer()
	hash, err := b.hashPIN(c, in.PIN)
	if err != nil {
		return nil, err
	}
	current, err := b.verifyPIN(r.Context(), c, in.CurrentPIN)
	if err != nil {
		return nil, err
	}
	err = b.commitPIN(r.Context(), c, pinChanged, b.table.update(pinKey(c), set("hash", hash), is("hash", current)))
	if refused(err, 0, nil) {
		return nil, errWrongPIN // Another change came first.
	}
	return struct{}{}, err
}

// commitPIN applies a change together with its audit record and its security
// notice, so that no PIN changes unseen.
func (b *bank) commitPIN(ctx context.Context, c customer, kind client.Kind, change write) error {
	id, now := rand.Text(), b.Now()
	pk, sk := c.partition(), "audit#"+sortable(now)+"#"+id
	audit := b.table.insert(key(pk, sk), map[string]any{"action": kind.ID, "actor": c.ID, "at": now})
	notice, err := b.intake.Event(capture.Event{
		Kind: kind.ID, SourceID: id, To: capture.Audience{Recipients: []string{c.ID}},
		Evidence: map[string]string{"pk": pk, "sk": sk},
	})
	if err != nil {
		return err
	}
	return idempotency.ClaimOf(ctx).Commit(ctx, change, audit, notice)
}
