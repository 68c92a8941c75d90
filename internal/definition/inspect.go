package definition

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Split cuts at the first dot, so the entity may hold dots. The entity is "" if there is none.
func (r Ref) Split() (connection, entity string) {
	connection, entity, _ = strings.Cut(string(r), ".")
	return connection, entity
}

// Kind returns the Block's key in the file, such as "lookup" or "for_each".
func (b Block) Kind() string {
	for _, key := range givenKeys(b) {
		if slices.Contains(blockKinds, key) {
			return key
		}
	}
	return ""
}

// nested returns the Blocks directly inside this one.
func (b Block) nested() []Block {
	switch {
	case b.Fetch != nil:
		return b.Fetch.Blocks
	case b.ForEach != nil:
		return b.ForEach.Blocks
	default:
		return slices.Concat(b.Then, b.Else)
	}
}

// Map returns the Map of that name.
func (s Solution) Map(name string) (Map, bool) {
	if at := slices.IndexFunc(s.Maps, func(m Map) bool { return m.Name == name }); at >= 0 {
		return s.Maps[at], true
	}
	return Map{}, false
}

// Hash changes with the Map's query or Blocks, but not with its name, max_waiting or lookback.
func (m Map) Hash() string {
	m.Name, m.MaxWaiting, m.Query.Lookback = "", 0, nil
	encoded, _ := json.Marshal(m) // strings and numbers always encode
	return digest(string(encoded))
}

// Walk visits every Block, each before those inside it, and then's before else's.
func (m Map) Walk(visit func(Block)) { walk(m.Blocks, visit) }

func walk(blocks []Block, visit func(Block)) {
	for _, b := range blocks {
		visit(b)
		walk(b.nested(), visit)
	}
}

// Repeats reports whether a run from the start would repeat a create. With net change it does not,
// nor where the create is under an if that follows a lookup or fetch of the same table, nor where it is into a file.
func (s Solution) Repeats(m Map) bool {
	var files []Ref
	m.Walk(func(b Block) {
		if b.Create == nil {
			return
		}
		if connection, _ := b.Create.Into.Split(); strings.HasPrefix(s.Connections[connection].URL, "file:") {
			files = append(files, b.Create.Into)
		}
	})
	return m.Query.NetChange == "" && repeats(m.Blocks, files, files)
}

// repeats is given the tables read so far, and those read before the innermost if.
func repeats(blocks []Block, read, guarded []Ref) bool {
	read = slices.Clip(read)
	for _, b := range blocks {
		switch {
		case b.Create != nil && !slices.Contains(guarded, b.Create.Into), b.Execute != nil && b.Execute.Method == http.MethodPost:
			return true
		case b.Lookup != nil:
			read = append(read, b.Lookup.From)
		case b.Fetch != nil:
			read = append(read, b.Fetch.From)
		}
		if repeats(b.Then, read, read) || repeats(b.Else, read, read) || (b.If == "" && repeats(b.nested(), read, guarded)) {
			return true
		}
	}
	return false
}
