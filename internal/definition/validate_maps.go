package definition

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/record"
)

// mostWaiting bounds max_waiting, since every waiting record is checkpointed whole.
const mostWaiting = 100_000

var (
	validMapName = regexp.MustCompile(`^[\pL\pM\pN\pP\pS ]+$`) // a count would compile to megabytes, at every start
	identifier   = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	// reserved are the words that expr's parser never reads as a name.
	reserved = []string{"nil", "true", "false", "not", "and", "or", "in", "let", "if", "else", "matches", "contains", "startsWith", "endsWith"}
)

func (f *File) validateMaps() error {
	if len(f.Maps) == 0 {
		return f.Errorf("maps", "maps is missing: an Integration Solution needs at least one Map")
	}
	listed := map[string]bool{}
	for i, m := range f.Maps {
		at := fmt.Sprintf("maps/%d", i)
		if listed[m.Name] {
			return f.Errorf(at+"/name", "two Maps are named %q", m.Name)
		}
		listed[m.Name] = true
		if err := f.validateMap(at, m); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) validateMap(at string, m Map) error {
	if err := f.validateKeys(at, "a Map", m); err != nil {
		return err
	}
	if !validMapName.MatchString(m.Name) || utf8.RuneCountInString(m.Name) > 100 {
		return f.Errorf(at+"/name", "a Map's name must be 1 to 100 printable characters, not %.120q", m.Name)
	}
	if err := cmp.Or(f.validateQuery(at+"/query", m.Query), f.validateBlocks(at+"/blocks", m.Blocks, setting{})); err != nil {
		return err
	}
	waits := false
	m.Walk(func(b Block) { waits = waits || b.Wait != nil })
	switch {
	case m.MaxWaiting > 0 && !waits:
		return f.Errorf(at+"/max_waiting", "max_waiting needs a wait among the Map's Blocks")
	case m.MaxWaiting > mostWaiting:
		return f.Errorf(at+"/max_waiting", "max_waiting must be at most %d", mostWaiting)
	default:
		return nil
	}
}

func (f *File) validateQuery(at string, q Query) error {
	connection, entity := q.From.Split()
	from := f.validateRef(at+"/from", q.From)
	if q.SQL != "" {
		from = f.validateConnection(at+"/from", connection)
	}
	switch err := cmp.Or(f.validateKeys(at, "query", q), from, f.validateName(at+"/as", q.As)); {
	case err != nil:
		return err
	case q.SQL != "" && entity != "":
		return f.Errorf(at+"/from", "with sql, from names just the connection: write from: %s", connection)
	case q.SQL != "" && len(q.Key) == 0:
		return f.Errorf(at+"/sql", "a query with sql needs key: the columns that identify a record")
	case slices.Contains(q.Key, ""):
		return f.Errorf(at+"/key", "key has an empty item")
	case hasDuplicate(q.Key):
		return f.Errorf(at+"/key", "key names a column twice")
	case q.NetChange == "" && q.Since != "":
		return f.Errorf(at+"/since", "since needs net_change")
	case q.NetChange == "" && q.Lookback != nil:
		return f.Errorf(at+"/lookback", "lookback needs net_change")
	case q.Since != "" && q.Since != SinceNow && !isTime(q.Since):
		return f.Errorf(at+"/since", "since must be %s, a date such as 2027-03-01 or a time such as 2027-03-01T02:00:00Z, not %q", SinceNow, q.Since)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Types)) {
		if _, err := record.ParseType(q.Types[name]); err != nil {
			return f.Errorf(at+"/types/"+name, "%v", err)
		}
	}
	return nil
}

func isTime(text string) bool {
	return slices.ContainsFunc([]record.Kind{record.Date, record.Timestamp, record.Instant}, func(kind record.Kind) bool {
		_, err := record.Convert(record.NewText(text), &record.Type{Kind: kind, Scale: record.Microseconds}, record.Notation{})
		return err == nil
	})
}

// validateKeys checks that a struct of the model has the keys it must, and none that its variant refuses.
func (f *File) validateKeys(at, variant string, part any) error {
	given := givenKeys(part)
	for _, key := range variants[variant].refuses {
		if slices.Contains(given, key) {
			return f.Errorf(at+"/"+key, "%s takes no %s", variant, key)
		}
	}
	for _, key := range requiredKeys(reflect.TypeOf(part), variant) {
		if !slices.Contains(given, key) {
			return f.Errorf(at+"/"+key, "%s needs %s", variant, key)
		}
	}
	return nil
}

func (f *File) validateRef(at string, ref Ref) error {
	connection, entity := ref.Split()
	if connection == "" || entity == "" {
		return f.Errorf(at, "%s must name a connection and one of its entities, as CONNECTION.ENTITY, not %q", nameOf(at), ref)
	}
	return f.validateConnection(at, connection)
}

// validateName checks a name that formulas are to use, if there is one.
func (f *File) validateName(at, name string) error {
	switch {
	case name != "" && !identifier.MatchString(name):
		return f.Errorf(at, "formulas cannot use the name %q: keep to letters, digits and _, with no digit first", name)
	case slices.Contains(reserved, name):
		return f.Errorf(at, "formulas cannot use the name %q, which is a word of their syntax", name)
	default:
		return nil
	}
}
