package demo

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
)

const mailShown = 20

type message struct {
	File    string    `json:"file"`
	Date    time.Time `json:"date"`
	To      string    `json:"to"`
	Subject string    `json:"subject"`
	Text    string    `json:"text"`
}

// readMail returns the newest messages of a pickup directory, newest first.
func readMail(dir string) ([]message, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && file.Mode().IsRegular() && strings.HasSuffix(file.Name(), ".eml") {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	messages := []message{}
	for _, file := range files[:min(len(files), mailShown)] {
		messages = append(messages, readMessage(dir, file))
	}
	return messages, nil
}

func readMessage(dir string, file fs.FileInfo) message {
	m := message{File: file.Name(), Date: file.ModTime(), Subject: "This file cannot be read as mail"}
	content, err := os.Open(filepath.Join(dir, file.Name()))
	if err != nil {
		return m
	}
	defer func() { _ = content.Close() }()
	if mail, err := enmime.ReadEnvelope(content); err == nil {
		m.To, m.Subject, m.Text = mail.GetHeader("To"), mail.GetHeader("Subject"), mail.Text
		if date, err := mail.Date(); err == nil {
			m.Date = date
		}
	}
	return m
}
