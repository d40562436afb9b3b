package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/belfry-notify/belfry/shared/client"
)

//go:embed kinds.yaml
var kindsYAML []byte

var recipients = []client.Recipient{
	{ID: "ada", Name: "Ada", Emails: []string{"ada@example.com", "ada@work.example"}},
	{ID: "lin", Name: "Lin", Emails: []string{"lin@example.com"}},
}

// Seed adds those of the demo's kinds and recipients that do not exist, so a
// user's changes to them survive a restart.
func Seed(ctx context.Context, belfry *client.Client) error {
	if err := errors.Join(seedKinds(ctx, belfry), seedRecipients(ctx, belfry)); err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}
	return nil
}

func seedKinds(ctx context.Context, belfry *client.Client) error {
	kinds, err := demoKinds()
	if err != nil {
		return err
	}
	saved, err := belfry.Kinds(ctx)
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		if slices.ContainsFunc(saved, func(k client.Kind) bool { return k.ID == kind.ID }) {
			continue
		}
		if _, err := belfry.PutKind(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

func demoKinds() ([]client.Kind, error) {
	var document any
	if err := yaml.Unmarshal(kindsYAML, &document); err != nil {
		return nil, err
	}
	asJSON, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	var file struct{ Kinds []client.Kind }
	err = json.Unmarshal(asJSON, &file)
	return file.Kinds, err
}

func seedRecipients(ctx context.Context, belfry *client.Client) error {
	for _, recipient := range recipients {
		_, err := belfry.Recipient(ctx, recipient.ID)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusNotFound {
			_, err = belfry.PutRecipient(ctx, recipient)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
