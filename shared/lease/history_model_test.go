package lease_test

import "time"

// The model says what one row may do. It uses nothing from package lease.

type action string

const (
	claim    action = "claim"
	progress action = "progress"
	release  action = "release"
	park     action = "park"
	finish   action = "finish"
	inspect  action = "inspect"
)

type outcome string

const (
	done    outcome = "done"
	held    outcome = "held"
	notDue  outcome = "not due"
	gone    outcome = "gone"
	lost    outcome = "lost"
	unknown outcome = "unknown"
)

// Times count from the start of the run, by the caller's own clock.
type request struct {
	Row    string
	Action action
	// Lease names the claim that is being made or used.
	Lease string
	Now   time.Duration
	// Wait is how long to park for.
	Wait time.Duration
	// Every step writes Cursor. A joined one adds to the row's tally too.
	Cursor int64
	Joined bool
}

type reply struct {
	Outcome outcome
	// Resent means that the request reached the table more than once.
	Resent bool
	// Cursor is what a claim or an inspection found; Tally, an inspection.
	Cursor int64
	Tally  int
}

type rowState struct {
	Finished bool
	Due      time.Duration
	// Lease is the one claim that may write, and Place is where Release puts the row.
	Lease  string
	Place  time.Duration
	Cursor int64
	Tally  int
}

// next returns every state that the row can be in after the request got this
// reply. None means that the reply was impossible.
func (s rowState) next(in request, out reply) []rowState {
	var states []rowState
	verdict := s.verdict(in)
	if out.Outcome == unknown || out.Outcome == verdict && verdict != done {
		states = append(states, s)
	}
	// A refusal can be the answer to a second attempt, after the first landed.
	mayHaveLanded := out.Outcome == unknown || out.Outcome != done && out.Resent && !in.Joined
	if verdict == done && (mayHaveLanded || out.Outcome == done && s.shows(in, out)) {
		after := s.apply(in)
		states = append(states, after)
		if in.Action == claim && out.Resent {
			// The old due time was in the reply that was lost.
			after.Place = in.Now
			states = append(states, after)
		}
	}
	return states
}

func (s rowState) verdict(in request) outcome {
	switch {
	case in.Action == inspect:
		return done
	case in.Action != claim && in.Lease == s.Lease:
		return done
	case in.Action != claim:
		return lost
	case s.Finished:
		return gone
	case s.Due <= in.Now:
		return done
	case s.Lease != "":
		return held
	}
	return notDue
}

func (s rowState) shows(in request, out reply) bool {
	switch in.Action {
	case claim:
		return out.Cursor == s.Cursor
	case inspect:
		return out.Cursor == s.Cursor && out.Tally == s.Tally
	default:
		return true
	}
}

func (s rowState) apply(in request) rowState {
	switch in.Action {
	case inspect:
		return s
	case claim:
		s.Lease, s.Place, s.Due = in.Lease, s.Due, in.Now+term
		return s
	case progress:
		s.Due = in.Now + term
	case release:
		s.Lease, s.Due = "", s.Place
	case park:
		s.Lease, s.Due = "", in.Now+in.Wait
	case finish:
		s.Lease, s.Finished = "", true
	}
	s.Cursor = in.Cursor
	if in.Joined {
		s.Tally++
	}
	return s
}
