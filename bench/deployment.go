package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"github.com/belfry-notify/belfry/shared/client"
	"github.com/belfry-notify/belfry/shared/schema"
	"github.com/belfry-notify/belfry/shared/service"
)

const (
	liftedRate = "FANOUT_RATE=1000000"
	// project is the scope that the benchmarks broadcast in.
	project = "0b0f4c1e-6c1d-4a52-9d0e-3f6f2f7f8a11"
)

// deployment is Belfry's real handlers, on tables of their own.
type deployment struct {
	*client.Client
	tables  schema.Names
	options service.Options

	api                    service.Handler[events.APIGatewayV2HTTPRequest, events.APIGatewayV2HTTPResponse]
	sweep, fanout, notices service.Handler[service.Tick, service.Summary]
}

// deploy creates the tables and the kinds "release" and "pin". Settings are
// "KEY=value", without the prefix. The handlers are woken by nothing.
func (l *lab) deploy(ctx context.Context, settings ...string) (*deployment, error) {
	tables, err := l.aws.CreateTables(ctx, "bench-"+rand.Text()[:10])
	if err != nil {
		return nil, err
	}
	secret := rand.Text() + rand.Text()
	env := map[string]string{}
	for _, setting := range append([]string{
		"INTAKE_TABLE=" + tables.Intake, "INBOX_TABLE=" + tables.Inbox, "WORK_TABLE=" + tables.Work, "DIRECTORY_TABLE=" + tables.Directory,
		"SECRET_KEY=" + secret, "READER_SECRET=reader" + secret, "SIGNING_KEY=signing" + secret, "LOG_LEVEL=warn",
	}, settings...) {
		key, value, _ := strings.Cut(setting, "=")
		env["BELFRY_"+key] = value
	}
	d := &deployment{tables: tables, options: service.Options{
		Env: env, AWS: new(l.aws.Config()), Wake: func(service.Tick) {},
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}}
	if d.Client, err = client.New(client.Config{URL: "http://belfry.invalid", SecretKey: secret, Transport: d}); err != nil {
		return nil, err
	}
	if err := d.restart(ctx); err != nil {
		return nil, err
	}
	_, releaseErr := d.PutKind(ctx, client.Kind{ID: "release", Label: "New feature", Headline: "{{.title}}"})
	_, pinErr := d.PutKind(ctx, client.Kind{ID: "pin", Label: "PIN changed", Headline: "Your PIN was changed", Mandatory: true})
	return d, cmp.Or(releaseErr, pinErr)
}

// restart builds the handlers from d.options.
func (d *deployment) restart(ctx context.Context) error {
	var errs [4]error
	d.api, errs[0] = service.API(ctx, d.options)
	d.sweep, errs[1] = service.Sweep(ctx, d.options)
	d.fanout, errs[2] = service.Fanout(ctx, d.options)
	d.notices, errs[3] = service.Notices(ctx, d.options)
	return cmp.Or(errs[:]...)
}

// RoundTrip hands the client's request to the API's handler, as the gateway would.
func (d *deployment) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(cmp.Or[io.ReadCloser](r.Body, http.NoBody))
	if err != nil {
		return nil, err
	}
	request := events.APIGatewayV2HTTPRequest{RawPath: r.URL.Path, RawQueryString: r.URL.RawQuery, Body: string(body), Headers: map[string]string{}}
	request.RequestContext.HTTP.Method = r.Method
	for name := range r.Header {
		request.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	answer, err := d.api(r.Context(), request)
	if err != nil {
		return nil, err
	}
	response := httptest.NewRecorder()
	for name, value := range answer.Headers {
		response.Header().Set(name, value)
	}
	response.WriteHeader(answer.StatusCode)
	_, _ = response.WriteString(answer.Body)
	return response.Result(), nil
}

func uuids(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		var b [16]byte
		_, _ = rand.Read(b[:])
		ids[i] = fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	}
	return ids
}

// load registers people and makes them members of the project, by the bulk routes.
func (d *deployment) load(ctx context.Context, people []string) error {
	recipients, members := make([]client.RecipientChange, len(people)), make([]client.MemberChange, len(people))
	for i, id := range people {
		recipients[i], members[i] = client.RecipientChange{ID: id, Name: new("Ada Lovelace"), Emails: []string{id + "@example.com"}}, client.MemberChange{ID: id}
	}
	if _, err := d.SaveRecipients(ctx, recipients); err != nil {
		return err
	}
	_, err := d.SaveMembers(ctx, project, members)
	return err
}

func announcement(to client.Audience) client.Event {
	return client.Event{Kind: "release", Scope: project, SourceID: uuids(1)[0], To: to, Data: map[string]string{"title": "Dark mode"}}
}

// announce sends an event to the project's members, and has capture record its fan-out.
func (d *deployment) announce(ctx context.Context) (eventID string, err error) {
	receipt, err := d.Send(ctx, "", announcement(client.Audience{Members: true}))
	if err == nil {
		_, err = d.sweep(ctx, service.Tick{})
	}
	return receipt.ID, err
}

// expand invokes a fanout function, one call at a time, until the event has reached everyone.
func (d *deployment) expand(ctx context.Context, invoke service.Handler[service.Tick, service.Summary], eventID string, people int) error {
	for written := 0; ; {
		if _, err := invoke(ctx, service.Tick{}); err != nil {
			return err
		}
		status, err := d.Status(ctx, eventID)
		switch {
		case err != nil || status.State == "done" && status.Written == people:
			return err
		case status.Written == written:
			return fmt.Errorf("the fan-out is %s at %d of %d rows: %s", status.State, status.Written, people, status.Reason)
		}
		written = status.Written
	}
}
