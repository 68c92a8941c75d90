package definition

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// CheckEffects returns a PartError for a key that would have no effect, or a ${ that would not be expanded.
// Validate includes it. A run calls it too, since its definition may have been stored by a release that did not.
func (s Solution) CheckEffects() error {
	for _, name := range slices.Sorted(maps.Keys(s.Connections)) {
		connection := s.Connections[name]
		if err := s.CheckKeyScopes(name, connection.URL, connection.Format); err != nil {
			return fmt.Errorf("connection %s: %w", name, err)
		}
	}
	return cmp.Or(s.checkVariables(), s.checkEntityEffects(), s.checkMaxDeletes())
}

func (f *File) validateEffects() error {
	err := f.CheckEffects()
	if part, ok := errors.AsType[*PartError](err); ok {
		return f.Errorf(part.Path, "%v", err)
	}
	return err
}

func (s Solution) checkEntityEffects() error {
	for i, entry := range s.Entities {
		at := fmt.Sprintf("entities/%d/", i)
		switch {
		case !entry.selectsEntities() && entry.HasSettings():
			key := givenKeys(entry)[1]
			return PartErrorf(at+key,
				"%s has no effect on %q, which only leaves entities out: remove it", key, entry.Name)
		case entry.MaxDeletes != nil && s.resolveDeletes(entry) == Keep:
			return PartErrorf(at+"max_deletes", maxDeletesUnderKeep)
		}
	}
	return nil
}

const maxDeletesUnderKeep = "max_deletes has no effect with deletes: keep: remove it, or set deletes: mirror or soft"

// checkMaxDeletes refuses a Solution's own max_deletes where nothing can be deleted.
func (s Solution) checkMaxDeletes() error {
	mayDelete := func(entry Entity) bool { return s.resolveDeletes(entry) != Keep }
	mayBeFiles := func(name string) bool {
		_, isWritten := s.findAccess(name)
		return isWritten && cmp.Or(detectSystem(s.Connections[name].URL), fileSystem) == fileSystem
	}
	switch {
	case s.MaxDeletes == nil:
		return nil
	case s.Deletes == Keep && !slices.ContainsFunc(s.Entities, mayDelete):
		return PartErrorf("max_deletes", maxDeletesUnderKeep)
	case s.Type == TypeIntegration && !slices.ContainsFunc(slices.Collect(maps.Keys(s.Connections)), mayBeFiles):
		return PartErrorf("max_deletes",
			"max_deletes has no effect here: in an Integration it limits only the rows that a written file may lose, "+
				"and not a delete Block: remove it")
	default:
		return nil
	}
}
