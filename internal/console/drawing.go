package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/definition"
)

// drawing is one Map, service or Replication as a flow from top to bottom.
type drawing struct {
	Kind, Name string
	Boxes      []box
}

// box is one Block, or where a flow's records come from.
type box struct {
	// Kind is the Block's key, and Family decides its colour.
	Kind, Family string
	Subject, As  string
	Lines        []line
	// Arms are the flows inside it.
	Arms []arm
}

type line struct{ Name, Value string }

type arm struct {
	Label string
	Boxes []box
}

func draw(s definition.Solution) (drawings []drawing) {
	if s.Type == definition.TypeReplication {
		return []drawing{drawReplication(s)}
	}
	for _, m := range s.Maps {
		query := box{Kind: "query", Family: "source", Subject: string(m.Query.From), As: m.Query.As}
		query.note("sql", m.Query.SQL)
		query.note("where", m.Query.Where)
		query.note("net change", m.Query.NetChange)
		drawings = append(drawings, drawing{"Map", m.Name, append([]box{query}, boxes(m.Blocks)...)})
	}
	for _, service := range s.Services {
		endpoint := service.Endpoint()
		call := box{Kind: "request", Family: "source", Subject: endpoint.Method + " /services/" + s.Name + endpoint.Path}
		if service.Message != nil {
			call.Kind = "message"
		}
		for _, name := range endpoint.Names() {
			call.note(name, endpoint.Fields[name].Type)
		}
		if s.IsPublic(service) {
			call.note("token", "not needed")
		}
		drawings = append(drawings, drawing{"Service", service.Name, append([]box{call}, boxes(service.Blocks)...)})
	}
	return drawings
}

func drawReplication(s definition.Solution) drawing {
	copied := box{Kind: "copy", Family: "read", Subject: "every entity"}
	for _, entity := range s.Entities {
		name, leftOut := strings.CutPrefix(entity.Name, "!")
		how := "into " + cmp.Or(entity.Into, "the same name")
		if entity.Where != "" {
			how += ", where " + entity.Where
		}
		if leftOut {
			how = "left out"
		}
		copied.Subject = "entities"
		copied.note(name, how)
	}
	source, target := box{Kind: "source", Family: "source", Subject: s.Source}, box{Kind: "target", Family: "write", Subject: s.Target}
	connections := s.Masked().Connections
	source.note("url", connections[s.Source].URL)
	target.note("url", connections[s.Target].URL)
	target.note("deletes", string(s.Deletes))
	return drawing{"Replication", s.Name, []box{source, copied, target}}
}

func (b *box) note(name, value string) {
	if value != "" {
		b.Lines = append(b.Lines, line{name, value})
	}
}

func (b *box) assign(prefix string, assignments definition.Assignments) {
	for _, a := range assignments {
		b.note(prefix+a.Name, string(a.Formula))
	}
}

func boxes(blocks []definition.Block) []box {
	drawn := make([]box, len(blocks))
	for i, block := range blocks {
		drawn[i] = boxOf(block)
		drawn[i].note("on error", block.OnError)
	}
	return drawn
}

func boxOf(block definition.Block) box {
	b := box{Kind: strings.ReplaceAll(block.Kind(), "_", " "), Family: "flow"}
	switch write := cmp.Or(block.Create, block.Update, block.Upsert, block.Delete); {
	case write != nil:
		b.Family, b.Subject, b.As = "write", string(write.Into), write.As
		b.assign("match ", write.Match)
		b.assign("", write.Set)
		b.assign("on create ", write.SetOnCreate)
	case block.Lookup != nil:
		b.Family, b.Subject, b.As = "read", string(block.Lookup.From), block.Lookup.As
		b.assign("match ", block.Lookup.Match)
	case block.Fetch != nil:
		b.Family, b.Subject, b.As = "read", string(block.Fetch.From), block.Fetch.As
		if b.assign("match ", block.Fetch.Match); len(block.Fetch.Blocks) > 0 {
			b.Arms = []arm{{"for each match", boxes(block.Fetch.Blocks)}}
		}
	case block.Execute != nil:
		b.Family, b.Subject, b.As = "write", block.Execute.Connection, block.Execute.As
		b.note("sql", block.Execute.SQL)
		b.note(block.Execute.Method, block.Execute.Path)
		b.assign("header ", block.Execute.Headers)
		b.note("body", string(block.Execute.Body))
		for i, arg := range block.Execute.Args {
			b.note(fmt.Sprint("argument ", i+1), string(arg))
		}
	case block.If != "":
		if b.Subject, b.Arms = string(block.If), []arm{{"then", boxes(block.Then)}}; len(block.Else) > 0 {
			b.Arms = append(b.Arms, arm{"else", boxes(block.Else)})
		}
	case block.ForEach != nil:
		b.Subject, b.As, b.Arms = string(block.ForEach.In), block.ForEach.As, []arm{{"for each element", boxes(block.ForEach.Blocks)}}
	case block.Wait != nil:
		if b.Family, b.Subject = "wait", block.Wait.For.String(); block.Wait.Until != "" {
			b.Subject = "until " + string(block.Wait.Until)
		}
	case block.Reply != nil:
		b.Family, b.Subject = "source", fmt.Sprint(block.Reply.Code())
		b.note("body", string(block.Reply.Body))
	case block.Fail != "":
		b.Family, b.Subject = "fault", string(block.Fail)
	case block.Exit != nil && block.Exit.Error != "":
		b.Family, b.Subject = "fault", block.Exit.Error
	default:
		b.assign("", block.Let)
	}
	return b
}
