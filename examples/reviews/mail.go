package reviews

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
)

const mailShown = 30

// Mail is somebody else's document: it runs no script, and its links leave the frame.
const mailPolicy = "sandbox allow-top-navigation-by-user-activation; default-src 'none'; style-src 'unsafe-inline'; " +
	"img-src 'self' data: http://127.0.0.1:*; frame-ancestors 'self'"

type message struct {
	File    string    `json:"file"`
	Date    time.Time `json:"date"`
	To      string    `json:"to"`
	Subject string    `json:"subject"`
}

// listMail returns the newest messages of the pickup directory, whoever they are for.
func (a *app) listMail(*http.Request) (any, error) {
	entries, err := os.ReadDir(a.PickupDir)
	if err != nil {
		return nil, err
	}
	var found []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && file.Mode().IsRegular() && strings.HasSuffix(file.Name(), ".eml") {
			found = append(found, file)
		}
	}
	slices.SortStableFunc(found, func(x, y fs.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })

	messages := []message{}
	for _, file := range found[:min(len(found), mailShown)] {
		m := message{File: file.Name(), Date: file.ModTime(), Subject: "This file cannot be read as mail"}
		if mail, err := a.readMail(file.Name()); err == nil {
			m.To, m.Subject = mail.GetHeader("To"), mail.GetHeader("Subject")
			if to, err := mail.AddressList("To"); err == nil && len(to) == 1 {
				m.To = to[0].Address
			}
			if date, err := mail.Date(); err == nil {
				m.Date = date
			}
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (a *app) readMail(name string) (*enmime.Envelope, error) {
	file, err := os.OpenInRoot(a.PickupDir, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return enmime.ReadEnvelope(file)
}

func (a *app) serveMail(w http.ResponseWriter, r *http.Request) {
	mail, err := a.readMail(r.PathValue("file"))
	if err != nil {
		a.refuse(w, r, errNotFound)
		return
	}
	w.Header().Set("Content-Security-Policy", mailPolicy)
	if mail.HTML == "" {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, mail.Text)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, mail.HTML+`<base target="_top">`)
}
