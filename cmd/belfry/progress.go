package main

import (
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/belfry-notify/belfry/shared/client"
)

// progress draws a fan-out as it goes.
type progress struct {
	out io.Writer
	bar *progressbar.ProgressBar
}

// progressOn draws nothing unless out is a terminal.
func progressOn(out io.Writer) *progress {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		out = io.Discard
	}
	return &progress{out: out}
}

func (p *progress) show(s client.Status) {
	if s.State != "expanding" {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(100, progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(25),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	text := fmt.Sprintf("%d written, %d skipped", s.Written, s.Skipped)
	if s.Reason != "" {
		text += ", waiting"
	}
	p.bar.Describe(text)
	// A full bar draws no more, and the event is not done yet.
	_ = p.bar.Set(min(int(s.Progress*100), 99))
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
