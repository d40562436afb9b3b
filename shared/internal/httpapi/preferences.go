package httpapi

import (
	"context"
	"net/http"

	"github.com/belfry-notify/belfry/shared/internal/digest"
	"github.com/belfry-notify/belfry/shared/internal/mail"
	"github.com/belfry-notify/belfry/shared/internal/preference"
	"github.com/belfry-notify/belfry/shared/internal/problem"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// preferencesEdit takes back all that a read gave, and ignores what is read-only.
type preferencesEdit struct {
	Version int64 `json:"version" doc:"The version that was read. The first is 0."`
	preference.Patch
	CategoryOptions any `json:"categoryOptions,omitempty" doc:"Ignored."`
	MutedScopeNames any `json:"mutedScopeNames,omitempty" doc:"Ignored."`
}

func (s *Server) preferenceRoutes(producer, reader group) {
	route(producer, "GET /v1/recipients/{id}/preferences", http.StatusOK, "Get a recipient's preferences", func(ctx context.Context, in *byID) (*body[mail.Form], error) {
		return s.preferences(ctx, wire.ID(in.ID), nil)
	})
	route(producer, "PUT /v1/recipients/{id}/preferences", http.StatusOK, "Save a recipient's preferences", func(ctx context.Context, in *putByID[preferencesEdit]) (*body[mail.Form], error) {
		return s.preferences(ctx, wire.ID(in.ID), &in.Body)
	})
	route(reader, "GET /v1/preferences", http.StatusOK, "Get preferences", func(ctx context.Context, _ *struct{}) (*body[mail.Form], error) {
		if err := s.admitToEmail(ctx); err != nil {
			return nil, err
		}
		return s.preferences(ctx, readerOf(ctx), nil)
	})
	route(reader, "PUT /v1/preferences", http.StatusOK, "Save preferences", func(ctx context.Context, in *request[preferencesEdit]) (*body[mail.Form], error) {
		if err := in.Body.Normalize(); err != nil {
			return nil, err
		}
		if err := s.admitToEmail(ctx); err != nil {
			return nil, err
		}
		return s.preferences(ctx, readerOf(ctx), &in.Body)
	})
	route(reader, "GET /v1/preferences/digest-preview", http.StatusOK, "Preview the digest", func(ctx context.Context, _ *struct{}) (*body[digest.Preview], error) {
		if err := s.admitToEmail(ctx); err != nil {
			return nil, err
		}
		return reply(s.Digests.Preview(ctx, readerOf(ctx)))
	})
}

// admitToEmail hides from readers what would have no effect. A producer can load
// preferences before email is on.
func (s *Server) admitToEmail(ctx context.Context) error {
	if s.Explainer.EmailOff {
		return problem.NotFound.New("email is switched off")
	}
	return s.Inbox.Admit(ctx, readerOf(ctx))
}

// preferences saves an edit, if there is one, and answers with what stands.
func (s *Server) preferences(ctx context.Context, reader wire.ID, edit *preferencesEdit) (*body[mail.Form], error) {
	var p *preference.Preferences
	var err error
	if edit == nil {
		p, err = s.Preferences.Get(ctx, reader)
	} else {
		p, err = s.Preferences.Replace(ctx, reader, edit.Version, edit.Patch)
	}
	if err != nil {
		return nil, err
	}
	return reply(s.Digests.Checker.Form(ctx, reader, p))
}
