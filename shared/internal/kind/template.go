package kind

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

// Each use of a variable searches through them all.
const maxVariables = 100

// compile parses one template and makes it safe to run.
func compile(source string) (*parse.Tree, error) {
	if strings.Count(source, ":=") > maxVariables {
		return nil, fmt.Errorf("it declares more than %d variables", maxVariables)
	}
	t, err := template.New("").Parse(source)
	if err != nil {
		return nil, errors.New("line " + strings.TrimPrefix(err.Error(), "template: :"))
	}
	if len(t.Templates()) > 1 {
		return nil, errors.New("define and block are not allowed")
	}
	return t.Tree, guard(t.Root, false)
}

// guard refuses what could run without bound, and pipes each printed value
// through shown and each ranged one through listed. So a missing field may be
// tested with if or with, but never prints as "<no value>".
func guard(list *parse.ListNode, inRange bool) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var err error
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				pipeThrough(n.Pipe, "shown", n.Pipe.Cmds[0].String())
			}
		case *parse.IfNode:
			err = errors.Join(guard(n.List, inRange), guard(n.ElseList, inRange))
		case *parse.WithNode:
			err = errors.Join(guard(n.List, inRange), guard(n.ElseList, inRange))
		case *parse.RangeNode:
			if inRange {
				return errors.New("a range inside a range is not allowed")
			}
			pipeThrough(n.Pipe, "listed", n.Pipe.Cmds[0].String(), n.List.String())
			err = errors.Join(guard(n.List, true), guard(n.ElseList, false))
		case *parse.TemplateNode:
			return errors.New("calling a template is not allowed")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pipeThrough appends `| function "text"...` to a pipeline.
func pipeThrough(pipe *parse.PipeNode, function string, texts ...string) {
	args := []parse.Node{parse.NewIdentifier(function)}
	for _, text := range texts {
		args = append(args, &parse.StringNode{NodeType: parse.NodeString, Quoted: strconv.Quote(text), Text: text})
	}
	pipe.Cmds = append(pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: args})
}

// dataError is a complaint about the data that quotes none of it.
type dataError string

func (e dataError) Error() string { return string(e) }

var failedExpression = regexp.MustCompile(`(?s) at <(.*?)>: `)

// explain restates a template's failure. The engine's own words can quote the
// data, and these are stored and logged.
func explain(err error) error {
	if complaint, ok := errors.AsType[dataError](err); ok {
		return complaint
	}
	if at := failedExpression.FindStringSubmatch(err.Error()); at != nil {
		return dataError("the data does not have the shape that " + at[1] + " needs")
	}
	return dataError("the template failed")
}

// decimal is a number as it was written. A json.Number would do, but a template
// could call its methods, which no meter counts.
type decimal string

// templateInput adapts decoded JSON. Whole numbers become integers, which can
// be indexes, while others print as they were written. A null is left out, so
// that {{if .a.b}} is false whether a is null or missing.
func templateInput(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		return decimal(v)
	case map[string]any:
		for key, child := range v {
			if v[key] = templateInput(child); child == nil {
				delete(v, key)
			}
		}
	case []any:
		for i, child := range v {
			v[i] = templateInput(child)
		}
	}
	return value
}
