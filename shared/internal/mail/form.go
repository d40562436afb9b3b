package mail

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/preference"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Form is a reader's preferences, with what a page needs to edit them.
type Form struct {
	Version int64 `json:"version"`
	preference.Patch
	CategoryOptions []Option          `json:"categoryOptions" nullable:"false"`
	MutedScopeNames map[string]string `json:"mutedScopeNames" doc:"By ID, for the muted scopes of which the reader is a member."`
}

// Option is a category that some enabled kind sends mail in.
type Option struct {
	ID      string          `json:"id"`
	Label   string          `json:"label" doc:"The labels of its kinds."`
	Default preference.Mode `json:"default" enum:"off,immediate" doc:"What a reader gets who has not chosen."`
}

// Form describes a reader's preferences.
func (c *Checker) Form(ctx context.Context, reader wire.ID, p *preference.Preferences) (form Form, err error) {
	schedule := p.Schedule()
	form.Version = p.Version
	form.Patch = preference.Patch{Categories: p.Chosen(), DigestTime: schedule.Time(), TimeZone: schedule.Zone.String(), Muted: append([]wire.ID{}, p.Muted...)}
	if form.CategoryOptions, err = c.options(ctx); err != nil {
		return form, err
	}
	form.MutedScopeNames, err = c.scopeNames(ctx, reader, p.Muted)
	return form, err
}

func (c *Checker) options(ctx context.Context) ([]Option, error) {
	kinds, err := c.Inbox.Kinds.List(ctx)
	labels, mailsByDefault := map[string][]string{}, map[string]preference.Mode{}
	for _, k := range kinds {
		if k.Category == "" || k.Mandatory || !*k.Enabled {
			continue
		}
		if !slices.Contains(labels[k.Category], k.Label) {
			labels[k.Category] = append(labels[k.Category], k.Label)
		}
		if preference.Mode(k.EmailDefault) == preference.Immediate {
			mailsByDefault[k.Category] = preference.Immediate
		}
	}
	options := []Option{}
	for _, id := range slices.Sorted(maps.Keys(labels)) {
		options = append(options, Option{id, strings.Join(labels[id], ", "), cmp.Or(mailsByDefault[id], preference.Off)})
	}
	return options, err
}

// scopeNames asks for membership, or anyone could learn a name by muting its ID.
func (c *Checker) scopeNames(ctx context.Context, reader wire.ID, ids []wire.ID) (map[string]string, error) {
	scopes := c.Inbox.Scopes
	var refs []dynamo.Ref
	for _, id := range ids {
		refs = append(refs, scopes.Ref(id), scopes.MemberRef(id, reader))
	}
	found, err := scopes.DB.GetAll(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("read muted scopes: %w", err)
	}
	names := map[string]string{}
	for _, id := range ids {
		var s scope.Scope
		if dynamo.Decode(found[scopes.Ref(id)], &s) == nil && s.Name != "" && !s.Deleted && scope.Holds(found[scopes.MemberRef(id, reader)], scope.AnyMember) {
			names[string(id)] = s.Name
		}
	}
	return names, nil
}
