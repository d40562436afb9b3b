package reviews

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-notify/belfry/shared/capture"
)

const (
	threads   = "thread"
	questions = "question"
	// One transaction may have to resolve the notice of every post.
	maxPosts = 80
)

// thread is private to a reconciler and one reviewer.
type thread struct {
	ID         string `json:"id"`
	Project    string `json:"project"`
	Study      string `json:"study"`
	Title      string `json:"title"`
	About      string `json:"about"`
	Reconciler string `json:"reconciler"`
	Reviewer   string `json:"reviewer"`
	Alias      string `json:"alias"`
	Posts      []post `json:"posts"`
}

type post struct {
	// ID is also its notice's source ID.
	ID     string    `json:"id"`
	Author string    `json:"author"`
	Text   string    `json:"text"`
	At     time.Time `json:"at"`
	Event  string    `json:"event"`
	// ReadAt is the receipt: when the other party first really opened it.
	ReadAt   time.Time `json:"readAt,omitzero"`
	Answered bool      `json:"answered"`
}

func hashOf(parts ...any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

func threadID(reconciler, questionKey string, s session) string {
	return hashOf(reconciler, questionKey, s.ID)
}

// openTo reports whether a person is a party, and still has the right that made them one.
func (th *thread) openTo(person string, p *project) bool {
	rights := p.Members[person]
	return person == th.Reconciler && rights.Reconcile || person == th.Reviewer && rights.Review
}

type questionForm struct {
	// Key is the browser's name for this question, so that sending it again opens nothing more.
	Key     string   `json:"key"`
	Study   string   `json:"study"`
	Aliases []string `json:"aliases"`
	About   string   `json:"about"`
	Text    string   `json:"text"`
}

var errKeyReused = conflict("KEY_REUSED", "A different message has been sent already. Open the conversation to add to it.")

// ask opens a thread with each chosen reviewer: all of them, or none.
func ask(t *tx, in request[questionForm]) (any, error) {
	p, err := t.myProject(in.id)
	if err != nil {
		return nil, err
	}
	q := in.body
	at := slices.IndexFunc(p.Studies, func(s study) bool { return s.ID == q.Study })
	switch {
	case !p.Members[t.user].Reconcile:
		return nil, forbidden("Only a reconciler can ask.")
	case at < 0:
		return nil, errNotFound
	case p.Studies[at].reviewedBy(t.user):
		return nil, conflict("RECONCILER_REVIEWED_STUDY", "You reviewed this study, so you cannot question its reviewers.")
	case len(q.Aliases) == 0:
		return nil, invalid("Choose at least one reviewer.")
	case q.About != "" && !slices.Contains(form, q.About):
		return nil, invalid("The form has no such question.")
	}
	if err := cmp.Or(checkText("key", &q.Key, 1, maxName), checkText("question", &q.Text, 1, maxText)); err != nil {
		return nil, err
	}
	q.Aliases = slices.Compact(slices.Sorted(slices.Values(q.Aliases)))
	asked, content := key{questions, hashOf(t.user, q.Key)}, hashOf(p.ID, q)
	if earlier := ""; t.load(asked, &earlier) {
		if earlier != content {
			return nil, errKeyReused
		}
		return nil, nil
	}
	t.save(asked, content)

	s := p.Studies[at]
	candidates := s.candidatesIn(p)
	for _, alias := range q.Aliases {
		i := slices.IndexFunc(candidates, func(c candidate) bool { return c.Alias == alias })
		if i < 0 {
			return nil, conflict("NOT_A_CANDIDATE", "One of these reviewers cannot be asked, so nobody was.")
		}
		chosen := candidates[i].session
		th := &thread{
			ID: threadID(t.user, q.Key, chosen), Project: p.ID, Study: s.ID, Title: s.Title, About: q.About,
			Reconciler: t.user, Reviewer: chosen.Reviewer, Alias: alias,
		}
		t.addPost(th, hashOf(th.ID), q.Text)
	}
	return nil, nil
}

// addPost notifies the other party, and nobody else.
func (t *tx) addPost(th *thread, id, text string) {
	kind, other := "question", th.Reviewer
	if t.user == th.Reviewer {
		kind, other = "answer", th.Reconciler
	}
	data := map[string]any{"thread": th.ID, "study": th.Title, "about": th.About, "alias": th.Alias, "text": text, "at": t.now}
	for _, earlier := range th.Posts {
		if earlier.Author == other {
			data["earlier"] = map[string]any{"text": earlier.Text, "at": earlier.At}
		}
	}
	event := t.notify(capture.Event{
		Kind: kind, Scope: th.Project, SourceID: id, To: only(other), Subjects: []string{t.user}, Data: data,
	})
	th.Posts = append(th.Posts, post{ID: id, Author: t.user, Text: text, At: t.now, Event: event})
	t.save(key{threads, th.ID}, th)
}

func (t *tx) myThread(id string) (*thread, error) {
	var th thread
	var p project
	if !t.load(key{threads, id}, &th) || !t.load(key{projects, th.Project}, &p) || !th.openTo(t.user, &p) {
		return nil, errNotFound
	}
	return &th, nil
}

type replyForm struct {
	// Key is as for a question.
	Key  string `json:"key"`
	Text string `json:"text"`
}

// reply also resolves the notices that its author got in the thread, and counts as reading them.
func reply(t *tx, in request[replyForm]) (any, error) {
	th, err := t.myThread(in.id)
	r := in.body
	if err := cmp.Or(err, checkText("key", &r.Key, 1, maxName), checkText("reply", &r.Text, 1, maxText)); err != nil {
		return nil, err
	}
	id := hashOf(th.ID, t.user, r.Key)
	switch sent := slices.IndexFunc(th.Posts, func(p post) bool { return p.ID == id }); {
	case sent >= 0 && th.Posts[sent].Text == r.Text:
		return nil, nil
	case sent >= 0:
		return nil, errKeyReused
	case len(th.Posts) == maxPosts:
		return nil, conflict("THREAD_FULL", fmt.Sprintf("A conversation holds at most %d messages.", maxPosts))
	}
	for i := range th.Posts {
		if p := &th.Posts[i]; p.Author != t.user && !p.Answered {
			p.Answered, p.ReadAt = true, cmp.Or(p.ReadAt, t.now)
			t.tell(t.intake.Resolve(p.Event, capture.Resolution{
				Recipients: []string{t.user}, Reason: "completed", Transition: "replied", By: t.user,
			}))
		}
	}
	t.addPost(th, id, r.Text)
	return nil, nil
}

type opened struct {
	// Posts are those that the reader had before them.
	Posts []string `json:"posts"`
	// OnCard says that a notice's card showed them, and has marked itself read.
	OnCard bool `json:"onCard"`
}

// openThread writes read receipts, each once. Mark as read never comes here.
func openThread(t *tx, in request[opened]) (any, error) {
	th, err := t.myThread(in.id)
	if err != nil {
		return nil, err
	}
	for i := range th.Posts {
		p := &th.Posts[i]
		if p.Author == t.user || !slices.Contains(in.body.Posts, p.ID) {
			continue
		}
		if p.ReadAt.IsZero() {
			p.ReadAt = t.now
			t.save(key{threads, th.ID}, th)
		}
		if !in.body.OnCard && !p.Answered {
			t.tell(t.intake.Read(p.Event, []string{t.user}))
		}
	}
	return nil, nil
}
