package definition

import (
	"fmt"
	"maps"
	"slices"
)

// HasSettings reports whether the entry has any key besides its name.
func (e Entity) HasSettings() bool { return len(givenKeys(e)) > 1 }

// IsOptionalExclusion reports whether an item of ExcludeColumns may match nothing, which naming it under Columns says.
func (e Entity) IsOptionalExclusion(exclusion string) bool {
	_, isNamed := e.Columns[exclusion]
	return isNamed
}

// addGlobExclusions returns the entity's entry with the exclusions of every other entry that matches it. Those are
// optional, since a glob's exclusion need match only one of its entities.
func (s Solution) addGlobExclusions(e Entity) Entity {
	for _, entry := range s.Entities {
		if len(entry.ExcludeColumns) == 0 || !matches(entry.Name, e.Name) {
			continue
		}
		for _, exclusion := range entry.ExcludeColumns {
			if slices.Contains(e.ExcludeColumns, exclusion) {
				continue
			}
			columns := map[string]Column{exclusion: {}}
			maps.Copy(columns, e.Columns)
			e.ExcludeColumns, e.Columns = append(slices.Clip(e.ExcludeColumns), exclusion), columns
		}
	}
	return e
}

// ListMatches returns the entities that an entry's name matches, among the available ones and those that are named.
func (s Solution) ListMatches(entry Entity, available []string) []string {
	names := slices.Concat(available, s.Select(available))
	names = slices.DeleteFunc(names, func(name string) bool { return !matches(entry.Name, name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckOverriddenGlobs refuses a glob whose settings have no effect, because an earlier glob takes all its matches.
func (s Solution) CheckOverriddenGlobs(available []string) error {
	for i, entry := range s.Entities {
		entry.ExcludeColumns = nil // these accumulate
		if !isGlob(entry.Name) || !entry.HasSettings() {
			continue
		}
		isUnaffected := func(name string) bool {
			return !slices.ContainsFunc(s.Entities[:i], func(e Entity) bool {
				return isGlob(e.Name) && matches(e.Name, name)
			})
		}
		if names := s.ListMatches(entry, available); len(names) > 0 && !slices.ContainsFunc(names, isUnaffected) {
			return PartErrorf(fmt.Sprint("entities/", i),
				"%s of %q has no effect, because an earlier glob matches the same entities: move it above that glob",
				givenKeys(entry)[1], entry.Name)
		}
	}
	return nil
}
