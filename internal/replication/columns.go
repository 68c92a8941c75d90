package replication

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/definition"
	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

// field is one column's way from the source to the target.
type field struct {
	from connector.Column
	// declared is the type that the definition gives it, or nil.
	declared *record.Type
	// to has only its name until the target has the column.
	to connector.Column
	// excludedPaths lead to the members that are removed from its JSON values.
	excludedPaths []string
}

func hint(name string, names []string) string { return spelling.Hint(name, names) }

func (p *plan) mapColumns(target connector.Definer) error {
	if err := p.selectColumns(); err != nil {
		return err
	}
	if p.target != nil {
		if err := p.matchExisting(); err != nil {
			return err
		}
	}
	if len(p.fields) == 0 {
		return errors.New("no column is left to copy")
	}
	taken := map[string]string{}
	for _, f := range p.fields {
		folded := target.Fold(f.to.Name)
		if other, ok := taken[folded]; ok {
			return fmt.Errorf("the target cannot tell the columns %q and %q apart: rename one under columns", other, f.from.Name)
		}
		taken[folded] = f.from.Name
	}
	for _, f := range p.fields {
		if len(target.Fold(f.to.Name)) < len(f.to.Name) {
			return fmt.Errorf("the column name %q is too long for the target: rename it under columns", f.to.Name)
		}
		if strings.HasPrefix(target.Fold(f.to.Name), connector.Reserved) && f.to.Name != connector.DeletedAt { // a copy's marks may be copied on
			return fmt.Errorf("names that start with %s are Sluice's own: rename %q under columns", connector.Reserved, f.to.Name)
		}
	}
	return nil
}

// selectColumns applies the definition. A misspelt exclusion is an error, since it would copy what was to stay behind.
func (p *plan) selectColumns() error {
	names := connector.Names(p.source.Columns)
	isExcluded, excludedPaths, err := p.applyExclusions()
	if err != nil {
		return err
	}
	settings := map[int]definition.Column{}
	for _, name := range slices.Sorted(maps.Keys(p.spec.Columns)) {
		if at := spelling.Locate(names, name); at >= 0 {
			settings[at] = p.spec.Columns[name]
		} else if p.named && !p.source.IsAPI() && !slices.Contains(p.spec.ExcludeColumns, name) {
			return newUnmatchedError(columnsKey, name, hint(name, names))
		}
	}
	for i, column := range p.source.Columns {
		if isExcluded[i] {
			continue
		}
		f := field{from: column, to: connector.Column{Name: cmp.Or(settings[i].Into, column.Name)}}
		f.excludedPaths = excludedPaths[i]
		if settings[i].Type != "" {
			declared, err := record.ParseType(settings[i].Type)
			if err != nil {
				return err
			}
			f.declared, f.from = &declared, f.from.AdaptToType(declared)
		}
		p.fields = append(p.fields, f)
	}
	return nil
}

func (p *plan) matchExisting() error {
	wanted, existing := connector.Names(p.targetColumns()), connector.Names(p.target.Columns)
	for i := range p.fields {
		f := &p.fields[i]
		if at := spelling.Locate(existing, f.to.Name); at >= 0 && spelling.Locate(wanted, existing[at]) >= 0 && wanted[spelling.Locate(wanted, existing[at])] == f.to.Name {
			f.to = p.target.Columns[at]
			f.from = f.from.AdaptToType(*cmp.Or(f.declared, &f.to.Type))
		} else if !p.owned {
			return fmt.Errorf("%s has no column %q%s, and Sluice alters only tables that it created: add it, rename it under columns, or list it in exclude_columns",
				p.spec.Into, f.to.Name, hint(f.to.Name, existing))
		}
	}
	filled := p.targetColumns()
	p.fields = slices.DeleteFunc(p.fields, func(f field) bool { return f.to.Generated })
	for _, column := range p.target.Columns {
		switch {
		case connector.Index(filled, column.Name) >= 0 || column.Generated || column.HasDefault || p.keeps(column.Name):
		case column.NotNull:
			return fmt.Errorf("%s needs a value for %q, and the source has no such column", p.spec.Into, column.Name)
		case p.owned && !p.siblings:
			p.note("the column %s no longer comes from the source, and is kept as it is", column.Name)
		}
	}
	return nil
}

// bind points the fields at the columns of the table as it now is, and checks that values can get there.
func (p *plan) bind(target *connector.Entity) error {
	p.target = target
	for i := range p.fields {
		f := &p.fields[i]
		at := connector.Index(target.Columns, f.to.Name)
		if at < 0 {
			return fmt.Errorf("the column %s has gone from %s during the run", f.to.Name, target.Name)
		}
		f.to = target.Columns[at]
		if err := f.checkConversions(); err != nil {
			return err
		}
	}
	return nil
}

func (f field) checkConversions() error {
	have := f.from.Type
	if f.from.Candidates != nil {
		have.Kind = record.Any
	}
	for _, want := range f.conversions() {
		if !want.Accepts(have) {
			return fmt.Errorf("the column %s is %s, and cannot become %s without changing its values", f.from.Name, have, want)
		}
		have = want
	}
	return nil
}

// keysMayMeet reports whether two keys that the source tells apart could be one in the target, as 7 and 007 may.
func (p *plan) keysMayMeet() bool {
	unique := p.source.IsUnique(p.keyNames(p.sourceColumns()))
	return slices.ContainsFunc(p.key, func(at int) bool {
		f := p.fields[at]
		parsed := func(to record.Type) bool {
			return f.from.Candidates != nil || (f.from.Type.Kind == record.Text && to.Kind != record.Text)
		}
		return f.from.Type.Kind != record.Int && (slices.ContainsFunc(f.conversions(), parsed) || (f.to.Loose && (!f.from.Loose || !unique || f.from.Collation != f.to.Collation)))
	})
}

// conversions returns the types that the field's values must be converted to, in turn.
func (f field) conversions() []record.Type {
	switch {
	case f.declared != nil:
		return []record.Type{*f.declared, f.to.Type}
	case f.from.Type == f.to.Type:
		return nil
	default:
		return []record.Type{f.to.Type}
	}
}
