package bank

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
)

const (
	mailShown = 10
	// The directory holds every app's mail, and is never emptied.
	mailRead = 200
)

type letter struct {
	Subject string    `json:"subject"`
	Text    string    `json:"text"`
	Date    time.Time `json:"date"`
}

// listMail stands in for the customer's mailbox: it shows what Belfry has left
// for them in the pickup directory, newest first.
func (b *bank) listMail(_ http.ResponseWriter, r *http.Request) (any, error) {
	files, err := newestMail(b.PickupDir)
	if err != nil {
		return nil, err
	}
	address := sessionOf(r.Context()).customer().Email
	page := list[letter]{Items: []letter{}}
	for _, file := range files {
		if l, theirs := readLetter(filepath.Join(b.PickupDir, file.Name()), address); theirs {
			l.Date = cmp.Or(l.Date, file.ModTime())
			if page.Items = append(page.Items, l); len(page.Items) == mailShown {
				break
			}
		}
	}
	return page, nil
}

func newestMail(dir string) (files []fs.FileInfo, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && strings.HasSuffix(file.Name(), ".eml") {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files[:min(len(files), mailRead)], nil
}

func readLetter(path, address string) (l letter, theirs bool) {
	content, err := os.ReadFile(path)
	if err != nil {
		return letter{}, false
	}
	envelope, err := enmime.ReadEnvelope(bytes.NewReader(content))
	if err != nil {
		return letter{}, false
	}
	to, _ := envelope.AddressList("To")
	date, _ := envelope.Date()
	return letter{envelope.GetHeader("Subject"), envelope.Text, date},
		slices.ContainsFunc(to, func(a *mail.Address) bool { return a.Address == address })
}
