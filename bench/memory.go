package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/belfry-notify/belfry/shared/service"
)

const fanoutTimeout = 2 * time.Minute

// peakMemory runs the deployed binary against the responder.
func peakMemory(ctx context.Context, l *lab) ([]figure, error) {
	binary := filepath.Join(l.dir, "bootstrap")
	build := exec.CommandContext(ctx, "go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", binary, "github.com/belfry-notify/belfry/functions/fanout")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	small, err := peakFor(ctx, l, binary, 10_000)
	if err != nil {
		return nil, err
	}
	large, err := peakFor(ctx, l, binary, 1_000_000)
	return []figure{
		under("Peak memory at 10,000 recipients, MB", small, 64),
		under("Peak memory at 1,000,000 recipients, MB", large, 64),
		atMost("The larger peak over the smaller", max(small, large)/min(small, large), 1.25),
	}, err
}

func peakFor(ctx context.Context, l *lab, binary string, people int) (megabytes float64, err error) {
	d, stop, err := l.deployOnResponder(ctx, uuids(people))
	if err != nil {
		return 0, err
	}
	defer stop()
	id, err := d.announce(ctx)
	if err != nil {
		return 0, err
	}

	api := &runtimeAPI{ticks: make(chan struct{}), results: make(chan error, 2)}
	server := httptest.NewServer(api)
	defer server.Close()
	function := exec.CommandContext(ctx, binary)
	for _, env := range []map[string]string{l.aws.Env(), d.options.Env, {"AWS_ENDPOINT_URL": *d.options.AWS.BaseEndpoint, "AWS_LAMBDA_RUNTIME_API": server.Listener.Addr().String()}} {
		for key, value := range env {
			function.Env = append(function.Env, key+"="+value)
		}
	}
	function.Stderr = os.Stderr
	if err := function.Start(); err != nil {
		return 0, err
	}
	exited := make(chan struct{})
	go func() {
		api.results <- errors.Join(errors.New("the function exited"), function.Wait())
		close(exited)
	}()

	err = d.expand(ctx, api.invoke, id, people)
	// Linux's rusage would include this process, from before the exec.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", function.Process.Pid))
	_ = function.Process.Kill()
	if <-exited; err != nil {
		return 0, err
	}
	if runtime.GOOS == "darwin" {
		return float64(function.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 20), nil
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &megabytes)
	return megabytes / 1024, err
}

// runtimeAPI is as much of Lambda's runtime API as it takes to invoke a function.
type runtimeAPI struct {
	ticks   chan struct{}
	results chan error
}

func (a *runtimeAPI) invoke(context.Context, service.Tick) (service.Summary, error) {
	select {
	case a.ticks <- struct{}{}:
		return service.Summary{}, <-a.results
	case err := <-a.results:
		return service.Summary{}, err
	}
}

func (a *runtimeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		var err error
		if body, _ := io.ReadAll(r.Body); strings.HasSuffix(r.URL.Path, "/error") {
			err = errors.New(string(body))
		}
		w.WriteHeader(http.StatusAccepted)
		a.results <- err
		return
	}
	select {
	case <-a.ticks:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "tick")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(fanoutTimeout).UnixMilli(), 10))
		_, _ = io.WriteString(w, "{}")
	case <-r.Context().Done():
	}
}
