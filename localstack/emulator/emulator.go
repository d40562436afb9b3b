// Package emulator installs and runs MiniStack, the stand-in for AWS that the
// local stack and the tests use.
package emulator

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

//go:embed launch.py
var launcher string

const (
	region     = "us-east-1"
	credential = "test"

	startTimeout = 2 * time.Minute
	stopTimeout  = time.Minute
)

// Options says how to run the emulator.
type Options struct {
	// Dir receives the emulator's log and working files.
	Dir string
	// Persist keeps the emulator's data in Dir from one run to the next.
	Persist bool
	// Progress is told about a first-time install.
	Progress io.Writer
}

// Emulator is a running AWS endpoint.
type Emulator struct {
	URL string

	process *os.Process
	stdin   io.Closer
	exited  chan struct{}
}

// Start runs the emulator on a free loopback port, installing it if need be.
// When AWS_ENDPOINT_URL is set it starts nothing and uses that endpoint.
func Start(ctx context.Context, opts Options) (*Emulator, error) {
	if url := os.Getenv("AWS_ENDPOINT_URL"); url != "" {
		return &Emulator{URL: url}, nil
	}
	python, err := install(ctx, cmp.Or(opts.Progress, io.Discard))
	if err != nil {
		return nil, err
	}
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	e := &Emulator{URL: "http://" + address.String(), exited: make(chan struct{})}
	if err := e.launch(ctx, python, address.Port, opts); err != nil {
		return nil, fmt.Errorf("start the AWS emulator: %w", err)
	}
	if err := e.awaitListening(ctx, address); err != nil {
		_ = e.Stop()
		return nil, fmt.Errorf("the AWS emulator did not start (%w); see %s", err, logPath(opts.Dir))
	}
	return e, nil
}

func (e *Emulator) launch(ctx context.Context, python string, port int, opts Options) error {
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return err
	}
	log, err := os.Create(logPath(opts.Dir))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	// Stop ends the process, not ctx: it must outlive its clients to save their data.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), python, "-I", "-c", launcher)
	cmd.Stdout, cmd.Stderr = log, log
	// Nothing else is inherited, so the user's real credentials stay out of reach.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + opts.Dir,
		"TMPDIR=" + opts.Dir,
		fmt.Sprintf("GATEWAY_PORT=%d", port),
		"BIND_HOST=127.0.0.1", "SFTP_ENABLED=0", "IOT_MTLS_ENABLED=0",
		"AWS_EC2_METADATA_DISABLED=true",
		// Functions deployed into it inherit this, and would otherwise call AWS.
		fmt.Sprintf("AWS_ENDPOINT_URL=http://127.0.0.1:%d", port),
		"LOG_LEVEL=WARNING",
		"STATE_DIR=" + filepath.Join(opts.Dir, "state"),
		"S3_DATA_DIR=" + filepath.Join(opts.Dir, "s3"),
	}
	if opts.Persist {
		cmd.Env = append(cmd.Env, "PERSIST_STATE=1")
	}
	if e.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	e.process = cmd.Process
	go func() {
		_ = cmd.Wait()
		close(e.exited)
	}()
	return nil
}

func (e *Emulator) awaitListening(ctx context.Context, address net.Addr) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String()); err == nil {
			return conn.Close()
		}
		select {
		case <-e.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Exited is closed when an emulator that Start launched has ended.
func (e *Emulator) Exited() <-chan struct{} { return e.exited }

// Stop waits for the emulator to save its data and exit.
func (e *Emulator) Stop() error {
	if e.process == nil {
		return nil
	}
	_ = e.stdin.Close()
	select {
	case <-e.exited:
		return nil
	case <-time.After(stopTimeout):
		return errors.Join(errors.New("the AWS emulator did not stop in time; its latest data may be lost"), e.process.Kill())
	}
}

// Config points the AWS SDK at the emulator, with dummy credentials.
func (e *Emulator) Config() aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(e.URL),
		Credentials:  credentials.NewStaticCredentialsProvider(credential, credential, ""),
	}
}

// Env is Config for another process.
func (e *Emulator) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL":          e.URL,
		"AWS_REGION":                region,
		"AWS_ACCESS_KEY_ID":         credential,
		"AWS_SECRET_ACCESS_KEY":     credential,
		"AWS_EC2_METADATA_DISABLED": "true",
	}
}

func freeAddress(ctx context.Context) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

func logPath(dir string) string { return filepath.Join(dir, "emulator.log") }
