// Package recipient keeps the people whom notices are for.
package recipient

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/address"
	"github.com/belfry-notify/belfry/shared/internal/problem"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

const (
	maxName   = 200
	maxEmails = 10
	// A removed address is remembered for as long as an earlier event might
	// still be on its way, so that the removal cannot divert a security notice.
	keepFormer = 7 * 24 * time.Hour
	maxFormer  = 50
)

// Profile is what the app says about a recipient. It replaces what it said before.
type Profile struct {
	Name    string   `json:"name,omitempty"`
	Emails  []string `json:"emails,omitempty" doc:"Up to 10 addresses. Security notices go to all, opt-in mail to the first."`
	Active  *bool    `json:"active,omitempty" doc:"The default is true."`
	Version *int64   `json:"version,omitempty" doc:"The app's own version of this recipient. A change that is not newer is ignored."`
	// MadeAt is when the app made a change that has reached Belfry later.
	MadeAt time.Time `json:"-"`
}

// Normalize checks the profile and gives each address one spelling.
func (p *Profile) Normalize() error {
	if len(p.Emails) > maxEmails {
		return problem.InvalidField.At("emails", "has %d entries; the limit is %d", len(p.Emails), maxEmails)
	}
	var emails []string
	for i, raw := range p.Emails {
		email, err := address.Parse(raw)
		if err != nil {
			return problem.InvalidField.At(fmt.Sprintf("emails[%d]", i), "%v", err)
		}
		emails = appendNew(emails, email)
	}
	p.Emails, p.Active = emails, cmp.Or(p.Active, new(true))
	return wire.CheckText("name", p.Name, maxName)
}

// Patch is part of a Profile. What it leaves nil is kept.
type Patch struct {
	Name    *string   `json:"name,omitempty"`
	Emails  *[]string `json:"emails,omitempty" doc:"Replaces the addresses; an empty list removes them."`
	Active  *bool     `json:"active,omitempty"`
	Version *int64    `json:"version,omitempty" doc:"The app's own version of this recipient. A change that is not newer is ignored."`

	madeAt time.Time
}

// Check refuses a patch that no recipient could take.
func (p Patch) Check() error { return new(p.over(Recipient{})).Normalize() }

func (p Patch) over(r Recipient) Profile {
	return Profile{
		Name: *cmp.Or(p.Name, &r.Name), Emails: *cmp.Or(p.Emails, new(r.Addresses())),
		Active: cmp.Or(p.Active, new(!r.Inactive)), Version: p.Version, MadeAt: p.madeAt,
	}
}

// Recipient is a stored recipient. The zero value is someone who was never
// registered: active, and without an address.
type Recipient struct {
	ID       wire.ID `dynamodbav:"-"`
	Name     string  `dynamodbav:"name,omitempty"`
	Inactive bool    `dynamodbav:"inactive,omitempty"`
	Emails   []Email `dynamodbav:"emails,omitempty"`
	Former   []Email `dynamodbav:"former,omitempty"`
	Version  *int64  `dynamodbav:"version,omitempty"`
	Erasure  Erasure `dynamodbav:"erasure,omitempty"`
	// ErasedAt is that of the latest erasure, and stays when they register again.
	ErasedAt *time.Time `dynamodbav:"erasedAt,omitempty"`
	// Changes counts the writes, each of which is conditional on the last.
	Changes int64 `dynamodbav:"changes"`
}

// Email is an address, and the time for which it was on the account.
type Email struct {
	Address string     `dynamodbav:"address"`
	Since   time.Time  `dynamodbav:"since"`
	Until   *time.Time `dynamodbav:"until,omitempty"`
}

// Registered reports whether the app has described the recipient, and not erased them.
func (r Recipient) Registered() bool { return r.Changes > 0 && r.Erasure == "" }

// Has reports whether a change with the given version, if any, is not newer.
func (r Recipient) Has(version *int64) bool {
	return version != nil && r.Version != nil && *version <= *r.Version
}

// Addresses lists the current addresses.
func (r Recipient) Addresses() []string {
	addresses := make([]string, len(r.Emails))
	for i, email := range r.Emails {
		addresses[i] = email.Address
	}
	return addresses
}

// AddressesDuring lists the addresses that the account had at any moment from
// start to end.
func (r Recipient) AddressesDuring(start, end time.Time) []string {
	var addresses []string
	for _, email := range slices.Concat(r.Emails, r.Former) {
		if !email.Since.After(end) && (email.Until == nil || !email.Until.Before(start)) {
			addresses = appendNew(addresses, email.Address)
		}
	}
	return addresses
}

// with is the recipient after a normalized profile is applied at now.
func (r Recipient) with(p Profile, now time.Time) Recipient {
	next := Recipient{ID: r.ID, Name: p.Name, Inactive: !*p.Active, Version: cmp.Or(p.Version, r.Version), ErasedAt: r.ErasedAt, Changes: r.Changes + 1}
	for _, a := range p.Emails {
		// An address counts from when it was added, but until its removal is known here.
		since := cmp.Or(p.MadeAt, now)
		if i := slices.IndexFunc(r.Emails, func(e Email) bool { return address.Same(e.Address, a) }); i >= 0 {
			since = r.Emails[i].Since
		}
		next.Emails = append(next.Emails, Email{Address: a, Since: since})
	}
	next.Former = slices.DeleteFunc(slices.Clone(r.Former), func(e Email) bool { return now.Sub(*e.Until) > keepFormer })
	for _, email := range r.Emails {
		if !contains(p.Emails, email.Address) {
			email.Until = &now
			next.Former = append(next.Former, email)
		}
	}
	// Those added first stay, so a flood of changes can neither push the
	// owner's address out nor leave it no room.
	slices.SortStableFunc(next.Former, func(a, b Email) int { return a.Since.Compare(b.Since) })
	next.Former = next.Former[:min(len(next.Former), maxFormer)]
	return next
}

func contains(addresses []string, a string) bool {
	return slices.ContainsFunc(addresses, func(other string) bool { return address.Same(a, other) })
}

func appendNew(addresses []string, a string) []string {
	if contains(addresses, a) {
		return addresses
	}
	return append(addresses, a)
}
