package reviews

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// form holds the questions that a reviewer answers about each study.
var form = []string{"Is the study randomised?", "Is the sample large enough?", "Should the study be included?"}

type study struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Sessions are in the order in which they began.
	Sessions []session `json:"sessions"`
}

// session is one reviewer's work on a study.
type session struct {
	ID       string `json:"id"`
	Reviewer string `json:"reviewer"`
	// Decision is empty until the session is completed.
	Decision string `json:"decision"`
}

// candidate is a completed session as a reconciler sees it.
type candidate struct {
	Alias    string `json:"alias"`
	Decision string `json:"decision"`
	session  session
}

// completed names each finished session by an alias that holds in this study
// alone, so that a reconciler cannot follow a reviewer from one to the next.
func (s study) completed() (candidates []candidate) {
	// Without 0, 1, I and O, which are mistaken for each other.
	const digits, letters = "23456789", "ABCDEFGHJKLMNPQRSTUVWXYZ"
	const aliases = len(digits) * len(letters)
	taken := map[int]bool{}
	// A session in progress takes its alias too, so that finishing it renames nobody.
	for _, each := range s.Sessions {
		hash := sha256.Sum256([]byte(s.ID + "\x00" + each.ID))
		n := int(binary.BigEndian.Uint16(hash[:])) % aliases
		for taken[n] {
			n = (n + 1) % aliases
		}
		taken[n] = true
		if each.Decision != "" {
			alias := fmt.Sprintf("Reviewer %c%c", digits[n%len(digits)], letters[n/len(digits)])
			candidates = append(candidates, candidate{alias, each.Decision, each})
		}
	}
	return candidates
}

func (s study) reviewedBy(person string) bool {
	return slices.ContainsFunc(s.Sessions, func(each session) bool { return each.Reviewer == person })
}

// candidatesIn lists those who can be asked: they have finished, and can still read a question.
func (s study) candidatesIn(p *project) []candidate {
	return slices.DeleteFunc(s.completed(), func(c candidate) bool { return !p.Members[c.session.Reviewer].Review })
}
