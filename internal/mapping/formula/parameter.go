package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/record"
)

// What functions take.
var (
	aValue      = parameter{class: anything, nullable: true}
	aPresent    = parameter{class: anything}
	aCondition  = parameter{class: booleans, nullable: true}
	aNumber     = parameter{class: numbers}
	aWhole      = parameter{class: numbers, whole: true}
	aNumeral    = parameter{class: numbers | texts | booleans}
	anAddend    = parameter{class: numbers | texts}
	aText       = parameter{class: texts}
	aContent    = parameter{class: texts | binaries}
	aKey        = parameter{class: ordered &^ binaries}
	anOrdered   = parameter{class: ordered}
	aCandidate  = parameter{class: ordered | lists, nullable: true}
	aList       = parameter{class: lists}
	anObject    = parameter{class: objects}
	aSequence   = parameter{class: lists | texts}
	aContainer  = parameter{class: lists | texts | objects}
	aMeasurable = parameter{class: lists | texts | objects | binaries}
	aDated      = parameter{class: dated}
	aWallTime   = parameter{class: days | timestamps}
	aClock      = parameter{class: times | timestamps}
	anInstant   = parameter{class: instants}
	aTable      = parameter{class: anything, table: true}

	aPattern   = parameter{class: texts, literal: patterns.check}
	aZone      = parameter{class: texts, literal: zones.check}
	aFormat    = parameter{class: texts, literal: formats.check}
	aUnit      = parameter{class: texts, literal: units.check}
	aPart      = parameter{class: texts, literal: parts.check}
	aTick      = parameter{class: texts, literal: ticks.check}
	aHash      = parameter{class: texts, literal: hashes.check}
	anOrder    = parameter{class: texts, literal: directions.check}
	aPoint     = parameter{class: texts, literal: checkPoint}
	aNamespace = parameter{class: texts, literal: checkNamespace}
)

// What they give.
var (
	aBoolResult      = fixed(Scalar(record.Bool))
	anIntResult      = fixed(Scalar(record.Int))
	aDecimalResult   = fixed(Scalar(record.Decimal))
	aFloatResult     = fixed(Scalar(record.Float))
	aTextResult      = fixed(Scalar(record.Text))
	aBytesResult     = fixed(Scalar(record.Bytes))
	aUUIDResult      = fixed(Scalar(record.UUID))
	aJSONResult      = fixed(Scalar(record.JSON))
	aDateResult      = fixed(Scalar(record.Date))
	aTimestampResult = fixed(Scalar(record.Timestamp))
	anInstantResult  = fixed(Scalar(record.Instant))
	aDynamicResult   = fixed(dynamic)
)

func takes(parameters ...parameter) []parameter { return parameters }

func orNil(p parameter) parameter {
	p.nullable = true
	return p
}

// choices are what a parameter may name.
type choices[T any] struct {
	what  string
	named map[string]T
}

func (c choices[T]) get(name string) (T, error) {
	choice, ok := c.named[name]
	if !ok {
		return choice, fmt.Errorf("unknown %s %q; use one of %s", c.what, shorten(name), strings.Join(slices.Sorted(maps.Keys(c.named)), ", "))
	}
	return choice, nil
}

func (c choices[T]) check(name string) error {
	_, err := c.get(name)
	return err
}
