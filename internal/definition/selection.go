package definition

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func isGlob(name string) bool { return strings.ContainsAny(name, "*?") }

func matches(pattern, name string) bool {
	// A slash in a table's name is no separator. Validate has checked the syntax.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return pattern == name || (matched && isGlob(pattern))
}

// IsNamed reports whether the entry names one entity, rather than a glob or an exclusion.
func (e Entity) IsNamed() bool { return !isGlob(e.Name) && !strings.HasPrefix(e.Name, "!") }

// Select returns the names of the entities to copy, in the order of their entries. A named entry is
// selected whether or not the source lists it, since it may be a view.
func (s Solution) Select(available []string) []string {
	entries := s.Entities
	if !slices.ContainsFunc(entries, func(e Entity) bool { return !strings.HasPrefix(e.Name, "!") }) {
		return slices.DeleteFunc(slices.Clone(available), s.excludes)
	}
	var selected []string
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[entry.Name] = entry.IsNamed()
	}
	for _, entry := range entries {
		if entry.IsNamed() {
			selected = append(selected, entry.Name)
			continue
		}
		for _, name := range available {
			if !taken[name] && matches(entry.Name, name) && !s.excludes(name) {
				selected, taken[name] = append(selected, name), true
			}
		}
	}
	return selected
}

func (s Solution) excludes(name string) bool {
	return slices.ContainsFunc(s.Entities, func(e Entity) bool {
		pattern, excludes := strings.CutPrefix(e.Name, "!")
		return excludes && matches(pattern, name)
	})
}

// Entity returns the settings of one selected entity, with the Solution's defaults filled in.
// A named entry overrides a glob, and an earlier glob a later one, except that exclusions accumulate.
func (s Solution) Entity(name string) (e Entity, named bool) {
	at := slices.IndexFunc(s.Entities, func(e Entity) bool { return e.Name == name })
	if named = at >= 0; !named {
		at = slices.IndexFunc(s.Entities, func(e Entity) bool { return matches(e.Name, name) })
	}
	if at >= 0 {
		e = s.Entities[at]
	}
	e.Name, e.Into = name, cmp.Or(e.Into, name)
	e.Deletes = s.resolveDeletes(e)
	e.MaxDeletes, e.AuditColumns = cmp.Or(e.MaxDeletes, s.MaxDeletes), cmp.Or(e.AuditColumns, s.AuditColumns)
	return s.addGlobExclusions(e), named
}

// resolveDeletes returns an entry's deletes with the Solution's default filled in, or "" if neither sets it.
func (s Solution) resolveDeletes(e Entity) Deletes {
	return cmp.Or(e.Deletes, e.AuditColumns.deletes(), s.Deletes, s.AuditColumns.deletes())
}

// deletes returns the default that audit columns bring with them.
func (a Audit) deletes() Deletes {
	if a == "" {
		return ""
	}
	return Soft
}
