package definition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
	"github.com/sluice/sluice/internal/spelling"
)

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,99}$`)

// Validate checks all that needs no connection.
func (f *File) Validate() error {
	switch {
	case f.Name == "":
		return f.Errorf("name", "name is missing")
	case !validName.MatchString(f.Name):
		return f.Errorf("name", "the name %q must be at most 100 lower-case letters, digits and hyphens", f.Name)
	case f.Type == "":
		return f.Errorf("type", "type is missing: write type: %s, %s or %s", TypeReplication, TypeIntegration, TypePackage)
	case !slices.Contains(solutionTypes, f.Type):
		return f.Errorf("type", "type must be %s, %s or %s, not %q%s",
			TypeReplication, TypeIntegration, TypePackage, f.Type, spelling.Hint(f.Type, solutionTypes))
	}
	if _, err := mail.ParseAddress(f.Owner); f.Owner != "" && err != nil {
		return f.Errorf("owner", "owner must be one email address, not %q", f.Owner)
	}
	if _, err := f.Schedule.Spec(); err != nil {
		return f.Errorf("schedule", "schedule: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Connections)) {
		if key, err := f.Connections[name].validate(); err != nil {
			return f.Errorf("connections/"+name+"/"+key, "connection %s: %v", name, err)
		}
		if err := f.validateAPI("connections/"+name, f.Connections[name]); err != nil {
			return err
		}
	}
	for _, key := range variants[f.Type].refuses {
		if f.lines[key] > 0 || slices.Contains(givenKeys(f.Solution), key) {
			return f.Errorf(key, "%s has no place in a Solution of type %s", key, f.Type)
		}
	}
	switch f.Type {
	case TypePackage:
		return cmp.Or(f.validatePackage(), f.validateEffects())
	case TypeIntegration:
		return cmp.Or(f.validatePoolUse(), f.validateMaps(), f.validateEffects())
	default:
		return cmp.Or(f.validatePoolUse(), f.validateReplication(), f.validateEffects())
	}
}

// validateConnection checks that the key at a path names a connection.
func (f *File) validateConnection(at, name string) error {
	if _, ok := f.Connections[name]; ok {
		return nil
	}
	if name == "" {
		return f.Errorf(at, "%s is missing: it names one of the connections", nameOf(at))
	}
	return f.Errorf(at, "%s must name one of the connections, and there is no %q%s",
		nameOf(at), name, spelling.Suggest(name, slices.Sorted(maps.Keys(f.Connections))))
}

func (f *File) validateReplication() error {
	if err := cmp.Or(f.validateConnection("source", f.Source), f.validateConnection("target", f.Target)); err != nil {
		return err
	}
	if err := f.Deletes.validate(); err != nil {
		return f.Errorf("deletes", "%v", err)
	}
	switch err := f.AuditColumns.validate(); {
	case err != nil:
		return f.Errorf("audit_columns", "%v", err)
	case f.Parallel > MostParallel:
		return f.Errorf("parallel", "parallel must be at most %d", MostParallel)
	case f.Parallel > 1 && f.RecordsPerActivity > 0:
		return f.Errorf("parallel", "records_per_activity takes operations one at a time, so parallel cannot be above 1")
	}
	listed := map[string]bool{}
	for i, entity := range f.Entities {
		key, err := entity.validate()
		if err == nil && listed[entity.Name] {
			err = fmt.Errorf("%s is listed twice", entity.Name)
		}
		if listed[entity.Name] = true; err != nil {
			return f.Errorf(fmt.Sprintf("entities/%d/%s", i, key), "%v", err)
		}
	}
	return nil
}

// validate returns the key at fault with the error.
func (c Connection) validate() (string, error) {
	switch {
	case c.URL == "":
		return "url", errors.New("url is missing")
	case c.ZeroDates != "" && c.ZeroDates != "null":
		return "zero_dates", errors.New(`zero_dates takes only "null"`)
	}
	return c.validateFiles()
}

func (d Deletes) validate() error {
	if d != "" && d != Mirror && d != Soft && d != Keep {
		return fmt.Errorf("deletes must be mirror, soft or keep, not %q", d)
	}
	return nil
}

func (a Audit) validate() error {
	if a != "" && a != Scribe {
		return fmt.Errorf("audit_columns must be %s, not %q", Scribe, a)
	}
	return nil
}

func (e Entity) validate() (string, error) {
	pattern, excludes := strings.CutPrefix(e.Name, "!")
	_, err := path.Match(pattern, "")
	switch {
	case pattern == "":
		return "name", errors.New("an entity needs a name")
	case excludes && strings.HasPrefix(pattern, " "):
		return "name", errors.New(`leave an entity out as "!name", with no space`)
	case isGlob(pattern) && err != nil:
		return "name", fmt.Errorf("%q is not a valid glob", pattern)
	case (excludes || isGlob(pattern)) && e.Into != "":
		return "into", fmt.Errorf("into needs an entity's own name, not %q", e.Name)
	case hasDuplicate(e.Key):
		return "key", errors.New("key names a column twice")
	case e.NetChange == "" && e.Lookback != nil:
		return "lookback", errors.New("lookback needs net_change")
	case e.AuditColumns.validate() != nil:
		return "audit_columns", e.AuditColumns.validate()
	}
	for _, name := range slices.Sorted(maps.Keys(e.Columns)) {
		if declared := e.Columns[name].Type; declared != "" {
			if _, err := record.ParseType(declared); err != nil {
				return "columns/" + name + "/type", err
			}
		}
	}
	return "deletes", e.Deletes.validate()
}

func hasDuplicate(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}
