package formula

import (
	"strings"
	"uuid"

	"github.com/cockroachdb/apd/v3"

	"github.com/sluice/sluice/internal/record"
)

// functions is every function, in the order of docs/formulas.md.
var functions = map[string]*function{
	// Nil, types and lookup tables
	"coalesce": {takes: takes(aValue), variadic: true, compile: coalesce},
	"nullIf":   {takes: takes(aValue, aValue), check: checkComparable, gives: likeFirst, run: nullIf},
	"type":     {takes: takes(aValue), gives: aTextResult, run: typeName},
	"text":     {takes: takes(aPresent), gives: aTextResult, run: toText},
	"string":   {takes: takes(aPresent), gives: aTextResult, run: toText},
	"int":      {takes: takes(aNumeral), gives: anIntResult, run: toInt},
	"decimal":  {takes: takes(aNumeral), gives: aDecimalResult, run: converter(record.Decimal)},
	"float":    {takes: takes(aNumeral), gives: aFloatResult, run: toFloat},
	"bool":     {takes: takes(aNumeral), gives: aBoolResult, run: converter(record.Bool)},
	"bytes":    {takes: takes(aContent), gives: aBytesResult, run: toBytes},
	"lookup":   {takes: takes(aTable, orNil(aKey), aValue), optional: 1, gives: lookupType, run: lookup},

	// Text
	"len":             {takes: takes(aMeasurable), gives: anIntResult, run: size},
	"upper":           {takes: takes(aText), gives: aTextResult, run: onText(strings.ToUpper)},
	"lower":           {takes: takes(aText), gives: aTextResult, run: onText(strings.ToLower)},
	"title":           {takes: takes(aText), gives: aTextResult, run: onText(title)},
	"trim":            {takes: takes(aText, aText), optional: 1, gives: aTextResult, run: trim},
	"trimPrefix":      {takes: takes(aText, aText), gives: aTextResult, run: onTexts(strings.TrimPrefix)},
	"trimSuffix":      {takes: takes(aText, aText), gives: aTextResult, run: onTexts(strings.TrimSuffix)},
	"hasPrefix":       textTest(strings.HasPrefix),
	"hasSuffix":       textTest(strings.HasSuffix),
	"indexOf":         {takes: takes(aText, aText), gives: anIntResult, run: finder(strings.Index)},
	"lastIndexOf":     {takes: takes(aText, aText), gives: anIntResult, run: finder(strings.LastIndex)},
	"substring":       {takes: takes(aText, aWhole, aWhole), optional: 1, gives: aTextResult, run: substring},
	"padLeft":         {takes: takes(aKey, aWhole, aText), optional: 1, gives: aTextResult, run: padder(padLeft)},
	"padRight":        {takes: takes(aKey, aWhole, aText), optional: 1, gives: aTextResult, run: padder(padRight)},
	"repeat":          {takes: takes(aText, aWhole), gives: aTextResult, run: repeat},
	"replace":         {takes: takes(aText, aText, aText, aWhole), optional: 1, gives: aTextResult, run: replace},
	"split":           {takes: takes(aText, aText, aWhole), optional: 1, gives: listOf(aTextResult), run: split},
	"join":            {takes: takes(aList, aText), optional: 1, gives: aTextResult, run: join},
	"concat":          {takes: takes(aCandidate), variadic: true, gives: concatType, run: concat},
	"regexExtract":    {takes: takes(aText, aPattern, aWhole), optional: 1, check: checkGroup, gives: aTextResult, run: regexExtract},
	"regexExtractAll": {takes: takes(aText, aPattern, aWhole), optional: 1, check: checkGroup, gives: listOf(aTextResult), run: regexExtractAll},
	"regexReplace":    {takes: takes(aText, aPattern, aText), gives: aTextResult, run: regexReplace},

	// Numbers
	"abs":          {takes: takes(aNumber), gives: numberType, run: abs},
	"round":        rounding(apd.RoundHalfUp),
	"roundEven":    rounding(apd.RoundHalfEven),
	"floor":        rounding(apd.RoundFloor),
	"ceil":         rounding(apd.RoundCeiling),
	"trunc":        rounding(apd.RoundDown),
	"min":          extreme(-1),
	"max":          extreme(1),
	"parseNumber":  {takes: takes(aText, aPoint), optional: 1, gives: aDecimalResult, run: parseNumber},
	"formatNumber": {takes: takes(aNumber, aWhole, aText, aText), optional: 2, rehearsed: true, gives: aTextResult, run: formatNumber},

	// Dates and times
	"now":         {volatile: true, gives: anInstantResult, run: now},
	"today":       {takes: takes(aZone), volatile: true, gives: aDateResult, run: today},
	"date":        maker(record.Date, days|timestamps),
	"time":        maker(record.Time, times|timestamps),
	"timestamp":   maker(record.Timestamp, days|timestamps),
	"timestamptz": maker(record.Instant, instants),
	"formatDate":  {takes: takes(parameter{class: temporal}, aFormat, aZone), optional: 1, rehearsed: true, gives: aTextResult, run: formatDate},
	"toZone":      {takes: takes(anInstant, aZone), gives: aTimestampResult, run: toZone},
	"fromZone":    {takes: takes(aWallTime, aZone), gives: anInstantResult, run: fromZone},
	"toUnix":      {takes: takes(anInstant, aTick), optional: 1, gives: anIntResult, run: toUnix},
	"fromUnix":    {takes: takes(aWhole, aTick), optional: 1, gives: anInstantResult, run: fromUnix},
	"dateAdd":     {takes: takes(aDated, aWhole, aUnit), rehearsed: true, gives: likeFirst, run: dateAdd},
	"dateDiff":    {takes: takes(aDated, aDated, aUnit), rehearsed: true, gives: anIntResult, run: dateDiff},
	"dateTrunc":   {takes: takes(aWallTime, aUnit), gives: likeFirst, run: dateTrunc},
	"datePart":    {takes: takes(parameter{class: temporal &^ instants}, aPart), rehearsed: true, gives: anIntResult, run: datePart},
	"year":        partOf("year"),
	"month":       partOf("month"),
	"day":         partOf("day"),
	"hour":        partOf("hour"),
	"minute":      partOf("minute"),
	"second":      partOf("second"),

	// Lists
	"first":     {takes: takes(aList), gives: likeItem, run: first},
	"last":      {takes: takes(aList), gives: likeItem, run: last},
	"take":      {takes: takes(aSequence, aWhole), gives: sequenceType, run: take},
	"reverse":   {takes: takes(aList), gives: listOf(likeItem), run: reverse},
	"uniq":      {takes: takes(aList), gives: listOf(likeItem), run: uniq},
	"flatten":   {takes: takes(aList), gives: listOf(aDynamicResult), run: flatten},
	"sort":      {takes: takes(aList, anOrder), optional: 1, gives: listOf(likeItem), run: sortList},
	"mean":      {takes: takes(aList), gives: aDecimalResult, run: mean},
	"sum":       {takes: takes(orNil(aList), aNumber), optional: 1, gives: sumType, loop: (*loop).sum},
	"count":     {takes: takes(orNil(aList), aCondition), optional: 1, gives: anIntResult, loop: (*loop).count},
	"map":       {takes: takes(aList, aValue), gives: listOf(likeLast), loop: (*loop).transform},
	"filter":    {takes: takes(aList, aCondition), gives: listOf(likeItem), loop: (*loop).filter},
	"find":      {takes: takes(aList, aCondition), gives: likeItem, loop: (*loop).find},
	"findLast":  {takes: takes(aList, aCondition), gives: likeItem, loop: (*loop).findLast},
	"findIndex": {takes: takes(aList, aCondition), gives: anIntResult, loop: (*loop).findIndex},
	"any":       quantifier(true, 1, 1),
	"all":       quantifier(false, 1, 0),
	"none":      quantifier(true, 1, 0),
	"one":       quantifier(true, 2, 1),
	"sortBy":    {takes: takes(aList, anOrdered, anOrder), optional: 1, gives: listOf(likeItem), loop: (*loop).sortBy},
	"groupBy":   {takes: takes(aList, aKey), gives: aJSONResult, loop: (*loop).groupBy},
	"reduce":    {takes: takes(aList, aValue, aValue), optional: 1, accumulates: true, gives: aDynamicResult, loop: (*loop).reduce},

	// Objects and JSON
	"get":       &indexing,
	"keys":      {takes: takes(anObject), gives: listOf(aTextResult), run: eachField(fieldName)},
	"values":    {takes: takes(anObject), gives: listOf(aDynamicResult), run: eachField(fieldValue)},
	"toPairs":   {takes: takes(anObject), gives: listOf(listOf(aDynamicResult)), run: eachField(fieldPair)},
	"fromPairs": {takes: takes(aList), gives: aJSONResult, run: fromPairs},
	"merge":     {takes: takes(orNil(anObject)), variadic: true, gives: aJSONResult, run: merge},
	"toJSON":    {takes: takes(aPresent), gives: aTextResult, run: toJSON},
	"fromJSON":  {takes: takes(parameter{class: texts | binaries | documents}), gives: aDynamicResult, run: fromJSON},

	// Hashes, encodings and UUIDs
	"md5":        digest("md5"),
	"sha1":       digest("sha1"),
	"sha256":     digest("sha256"),
	"sha512":     digest("sha512"),
	"hmac":       {takes: takes(aContent, aContent, aHash), optional: 1, gives: aTextResult, run: keyedDigest},
	"toHex":      {takes: takes(aContent), gives: aTextResult, run: onText(toHex)},
	"fromHex":    {takes: takes(aText), gives: aBytesResult, run: fromHex},
	"toBase64":   {takes: takes(aContent), gives: aTextResult, run: onText(toBase64)},
	"fromBase64": {takes: takes(aText), gives: aBytesResult, run: fromBase64},
	"urlEncode":  {takes: takes(aText), gives: aTextResult, run: onText(urlEncode)},
	"uuid":       generator(uuid.NewV4),
	"uuid7":      generator(uuid.NewV7),
	"uuid5":      {takes: takes(aNamespace, aKey), gives: aUUIDResult, run: namedUUID},
	"toUUID":     {takes: takes(aText), gives: aUUIDResult, run: converter(record.UUID)},
}
