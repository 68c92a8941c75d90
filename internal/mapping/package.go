package mapping

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/systems"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/mapping/formula"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/step"
)

// The names by which formulas know a service's fields. A message has both.
const (
	requestName = "request"
	messageName = "message"
	messageSlot = recordSlot + 1
)

// Package is a Service package in one Agent's environment.
type Package struct {
	job      Job
	Services []*Service
	// written holds the places that some service may write to.
	written map[string]bool
}

// Service is one of a Package's.
type Service struct {
	definition.Service
	// Fields are sorted by name.
	Fields []Field
	pkg    *Package
	path   string
	uses   []use
	// fault says why its connections cannot be used.
	fault error
	seen  atomic.Pointer[sighting]
	// request is the type of what formulas see.
	request formula.Type
}

// Field is one value that a service takes.
type Field struct {
	Name     string
	Type     record.Type
	Optional bool
}

// NewPackage resolves a valid package's connections, without connecting. One that is faulty fails only the services that use it.
func NewPackage(def definition.Solution, env systems.Environment) *Package {
	p := &Package{job: Job{solution: def, configs: map[string]connector.Config{}}, written: map[string]bool{}}
	for i, spec := range def.Services {
		s := newService(spec, "services/"+strconv.Itoa(i))
		s.pkg, s.fault = p, p.job.resolve(env, s.uses)
		s.uses = p.job.sql(s.uses)
		for _, u := range s.uses {
			if u.writes && s.fault == nil {
				p.written[placeOf(p.job.configs[u.connection])] = true
			}
		}
		p.Services = append(p.Services, s)
	}
	for name := range def.Connections {
		if _, known := p.job.configs[name]; !known {
			_ = p.job.resolve(env, []use{{connection: name}}) // it is there only to be lent, and a run reports its own
		}
	}
	return p
}

func newService(spec definition.Service, path string) *Service {
	s, endpoint := &Service{Service: spec, path: path, uses: usesIn(spec.Walk)}, spec.Endpoint()
	var members []formula.Field
	for _, name := range endpoint.Names() {
		t, _ := record.ParseType(endpoint.Fields[name].Type) // validation has
		s.Fields = append(s.Fields, Field{Name: name, Type: t, Optional: endpoint.Fields[name].Optional})
		members = append(members, formula.Field{Name: name, Type: formula.Scalar(t.Kind)})
	}
	s.request = formula.Object(members)
	return s
}

// Service returns the one of that name, or nil.
func (p *Package) Service(name string) *Service {
	if at := slices.IndexFunc(p.Services, func(s *Service) bool { return s.Name == name }); at >= 0 {
		return p.Services[at]
	}
	return nil
}

// Check compiles every service against the live connections. It writes nothing.
func (p *Package) Check(ctx context.Context) error {
	r := p.NewRequestor()
	r.access = connector.Inspect
	defer r.Close()
	for _, s := range p.Services {
		ready, err := r.prepare(ctx, s)
		if err == nil {
			err = ready.checkData(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Package) compile(ctx context.Context, s *Service, sessions *sessions) (*program, error) {
	c := p.job.newCompiler(ctx, definition.Map{Name: s.Name, Blocks: s.Blocks}, sessions)
	c.source = &source{entity: &connector.Entity{}}
	_, _ = c.give(s.path, requestName, s.request) // neither name is reserved
	if s.Message != nil {
		_, _ = c.give(s.path, messageName, s.request)
	}
	return c.finish(s.path)
}

// Input holds a value for each of a Service's Fields, in its type. One that the caller left out is formula.Missing.
type Input []formula.Value

// Keep returns an Input as the store is to have it.
func (s *Service) Keep(in Input) step.Kept {
	kept := step.Kept{Columns: []string{}, Values: []byte{}}
	for i, v := range in {
		if !v.Absent() {
			kept.Columns, kept.Values = append(kept.Columns, s.Fields[i].Name), record.Encode(kept.Values, v.Record())
		}
	}
	return kept
}

// restore is the inverse of Keep, for a service whose fields may have changed.
func (s *Service) restore(kept step.Kept) (Input, error) {
	values, err := record.Decode(kept.Values)
	if err != nil || len(values) != len(kept.Columns) {
		return nil, fmt.Errorf("read a kept message: %w", record.ErrCorrupt)
	}
	in := make(Input, len(s.Fields))
	for i, field := range s.Fields {
		if at := slices.Index(kept.Columns, field.Name); at >= 0 {
			value, err := record.Convert(values[at], &field.Type, record.Notation{})
			if in[i] = formula.Of(value); err != nil {
				return nil, fmt.Errorf("%s: %w", field.Name, err)
			}
		} else if in[i] = formula.Missing(); !field.Optional {
			return nil, fmt.Errorf("it came before the service had the field %s: make that optional, or dismiss it", field.Name)
		}
	}
	return in, nil
}
