package localstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/belfry-notify/belfry/localstack/emulator"
	"github.com/belfry-notify/belfry/localstack/internal/host"
	"github.com/belfry-notify/belfry/shared/schema"
	"github.com/belfry-notify/belfry/shared/service"
	"github.com/belfry-notify/belfry/shared/service/gateway"
	"github.com/belfry-notify/belfry/shared/service/sender"
)

const (
	schedulePeriod = time.Minute
	requestTimeout = 29 * time.Second
	workerTimeout  = 2 * time.Minute
)

type job = host.Function[service.Tick, service.Summary]

// workers are the scheduled functions, in the order in which work flows.
var workers = []struct {
	name  string
	build func(context.Context, service.Options) (service.Handler[service.Tick, service.Summary], error)
}{
	{"sweep", service.Sweep},
	{"notices", sender.Notices},
	{"fanout", service.Fanout},
	{"mailer", sender.Mailer},
	{"digest", service.Digest},
}

// stack is the local counterpart of the CDK stack: settings, functions, and
// what triggers each.
type stack struct {
	Options
	folder  *folder
	aws     *emulator.Emulator
	address string

	info   Info
	tables schema.Names
	clock  *clock
	log    *slog.Logger
	// managementPath is unguessable, and so stands in for the IAM check on
	// posting to a connection.
	managementPath string

	host          *host.Host
	api           http.Handler
	sockets       *host.WebSocketAPI
	intake, inbox *host.Stream
	jobs          map[string]job
}

// configure creates the tables and works out the settings.
func (s *stack) configure(ctx context.Context) error {
	pickup, err := s.folder.pickupDir(s.Output)
	if err != nil {
		return err
	}
	if s.tables, err = s.aws.CreateTables(ctx, "belfry-"+s.folder.state.ID); err != nil {
		// Each table fails alike.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("no tables at %s (%s); if AWS_ENDPOINT_URL is set, start that endpoint or unset it", s.aws.URL, cause)
	}
	s.managementPath = devPrefix + rand.Text()
	s.info = Info{URL: "http://" + s.address, SecretKey: s.folder.state.SecretKey, PickupDir: pickup}
	s.info.Env = s.settings()
	if err := service.CheckSettings(s.info.Env); err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(s.info.Env["BELFRY_LOG_LEVEL"])); err != nil {
		return err
	}
	s.log = slog.New(slog.NewTextHandler(s.Output, &slog.HandlerOptions{Level: level}))
	s.clock = newClock(s.folder.state.ClockAhead, s.folder.saveClock)
	return nil
}

func (s *stack) settings() map[string]string {
	env := map[string]string{
		"BELFRY_LOG_LEVEL":       "warn",
		"BELFRY_CORS_ORIGINS":    "*",
		"BELFRY_SENDER":          "Belfry <notices@belfry.example>",
		"BELFRY_PRODUCT_NAME":    "Belfry",
		"BELFRY_APP_URL":         s.info.URL,
		"BELFRY_EMAIL":           "on",
		"BELFRY_EMAIL_PAUSED":    "off",
		"BELFRY_NOTICES_RUNNER":  "local",
		"BELFRY_NOTICES_CONTACT": "security@belfry.example",
	}
	for name, value := range s.Env {
		if strings.HasPrefix(name, "BELFRY_") && value != "" {
			env[name] = value
		}
	}
	maps.Copy(env, map[string]string{
		"BELFRY_URL":             s.info.URL,
		"BELFRY_API_URL":         s.info.URL,
		"BELFRY_INTAKE_TABLE":    s.tables.Intake,
		"BELFRY_INBOX_TABLE":     s.tables.Inbox,
		"BELFRY_WORK_TABLE":      s.tables.Work,
		"BELFRY_DIRECTORY_TABLE": s.tables.Directory,
		"BELFRY_SECRET_KEY":      s.folder.state.SecretKey,
		"BELFRY_READER_SECRET":   s.folder.state.ReaderSecret,
		"BELFRY_SIGNING_KEY":     s.folder.state.SigningKey,
		"BELFRY_LIVE_URL":        "ws://" + s.address + livePath,
		"BELFRY_LIVE_ENDPOINT":   s.info.URL + s.managementPath,
		"BELFRY_TRANSPORT":       "pickup",
		"BELFRY_PICKUP_DIR":      s.info.PickupDir,
	})
	maps.Copy(env, s.aws.Env())
	return env
}

// deploy builds the functions and connects each to its event source.
func (s *stack) deploy(ctx context.Context) (err error) {
	cfg := s.aws.Config()
	opts := service.Options{Env: s.info.Env, AWS: &cfg, Now: s.clock.now, Log: s.log, Wake: s.wake}
	api, apiErr := gateway.API(ctx, opts)
	capture, captureErr := service.Capture(ctx, opts)
	live, liveErr := service.Live(ctx, opts)
	if err := cmp.Or(apiErr, captureErr, liveErr); err != nil {
		return err
	}

	s.host = host.New(s.log)
	s.api = host.HTTPAPI(host.Deploy(s.host, "api", requestTimeout, api))
	s.jobs = map[string]job{}
	for _, w := range workers {
		handler, err := w.build(ctx, opts)
		if err != nil {
			return err
		}
		s.jobs[w.name] = host.OneAtATime(host.Deploy(s.host, w.name, workerTimeout, handler))
	}
	deployedLive := host.Deploy(s.host, "live", requestTimeout, live)
	s.sockets = host.NewWebSocketAPI(s.host, asJSON[events.APIGatewayWebsocketProxyRequest, events.APIGatewayProxyResponse](deployedLive))
	if s.intake, err = host.NewStream(ctx, cfg, s.tables.Intake, host.Deploy(s.host, "capture", workerTimeout, capture)); err != nil {
		return err
	}
	s.inbox, err = host.NewStream(ctx, cfg, s.tables.Inbox, asJSON[events.DynamoDBEvent, events.DynamoDBEventResponse](deployedLive))
	return err
}

// trigger starts the stream pollers and the schedules. The host logs the
// failures of functions.
func (s *stack) trigger() {
	for _, stream := range []*host.Stream{s.intake, s.inbox} {
		s.host.Every(host.PollPeriod, func(ctx context.Context) {
			if err := stream.Drain(ctx); err != nil && ctx.Err() == nil {
				s.log.WarnContext(ctx, "polling failed", "error", err)
			}
		})
	}
	for _, scheduled := range s.jobs {
		s.host.Every(schedulePeriod, func(ctx context.Context) { _, _ = scheduled(ctx, service.Tick{}) })
	}
}

func (s *stack) wake(tick service.Tick) {
	s.host.Go(func(ctx context.Context) { _, _ = s.jobs[tick.Job](ctx, tick) })
}

// settle runs every trigger once, in the order in which work flows.
func (s *stack) settle(ctx context.Context) error {
	if err := s.intake.Drain(ctx); err != nil {
		return err
	}
	for _, w := range workers {
		if _, err := s.jobs[w.name](ctx, service.Tick{}); err != nil {
			return err
		}
	}
	// The digests that have just been prepared.
	if _, err := s.jobs["mailer"](ctx, service.Tick{}); err != nil {
		return err
	}
	return s.inbox.Drain(ctx)
}

// asJSON lets one function take several types of event, by passing each as
// JSON like Lambda. An answer of another type than Out is ignored.
func asJSON[In, Out any](f host.Function[json.RawMessage, events.APIGatewayProxyResponse]) host.Function[In, Out] {
	return func(ctx context.Context, in In) (out Out, err error) {
		payload, err := json.Marshal(in)
		if err != nil {
			return out, err
		}
		response, err := f(ctx, payload)
		out, _ = any(response).(Out)
		return out, err
	}
}
