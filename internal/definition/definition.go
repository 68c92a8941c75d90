// Package definition is the model of a Solution's YAML file, and its validation.
package definition

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
)

// TypeReplication is the type of a Solution that copies entities.
const TypeReplication = "replication"

// Solution is a definition. The json names are both its keys in YAML and its stored form.
type Solution struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Owner string `json:"owner,omitempty"`
	// Agent names who runs the Solution for a Cloud. A foreground run is its own Agent.
	Agent       string                `json:"agent,omitempty"`
	Schedule    *Schedule             `json:"schedule,omitempty"`
	Connections map[string]Connection `json:"connections"`
	Source      string                `json:"source,omitempty"`
	Target      string                `json:"target,omitempty"`
	// Entities selects what to copy. None means every table of the source.
	Entities []Entity `json:"entities,omitempty"`
	// Deletes, MaxDeletes and AuditColumns are the defaults for Entities.
	Deletes      Deletes `json:"deletes,omitempty"`
	MaxDeletes   *Share  `json:"max_deletes,omitempty"`
	AuditColumns Audit   `json:"audit_columns,omitempty"`
	// Parallel caps the entities and key ranges that are copied at once. 0 is the default: see Lanes.
	Parallel int `json:"parallel,omitempty"`
	// Maps run in order, in an Integration Solution.
	Maps []Map `json:"maps,omitempty"`
	// LookupTables are named tables of text, by key, for formulas.
	LookupTables map[string]map[string]string `json:"lookup_tables,omitempty"`
	// MaxFailed ends a run that has more failed records. Nil means no limit.
	MaxFailed *Share `json:"max_failed,omitempty"`
	// RecordsPerActivity caps the operations that one activity carries. 0 means as many as fit in some seconds.
	RecordsPerActivity int `json:"records_per_activity,omitempty"`
	// ServicePackage names the package in whose pool each run takes a place, and MaxWait overrides that pool's.
	ServicePackage string    `json:"service_package,omitempty"`
	MaxWait        *Patience `json:"max_wait,omitempty"`
	// Pool, Public and Services are a Service package's.
	Pool     *Pool     `json:"pool,omitempty"`
	Public   bool      `json:"public,omitempty"`
	Services []Service `json:"services,omitempty"`
}

// Connection is a system to read or write. Its edited method shows which settings may hold ${NAME}.
type Connection struct {
	URL    string `json:"url"`
	Schema string `json:"schema,omitempty"`
	// ZeroDates is "null" to read MySQL's zero dates as NULL.
	ZeroDates string `json:"zero_dates,omitempty"`
	// RowSecurity accepts the rows that PostgreSQL's row security policies show, in place of an error.
	RowSecurity bool `json:"row_security,omitempty"`

	Format     string `json:"format,omitempty"`
	Encoding   string `json:"encoding,omitempty"`
	Separator  string `json:"separator,omitempty"`
	Decimal    string `json:"decimal,omitempty"`
	DateFormat string `json:"date_format,omitempty"`
	HeaderRow  int    `json:"header_row,omitempty"`
	// Header says whether the files have a header row. Nil requires one that cannot be mistaken for data.
	Header *bool `json:"header,omitempty"`
	// Quote is QuoteNone if a quotation mark in a CSV file is an ordinary character.
	Quote string `json:"quote,omitempty"`
	// MergedNumbers says which rows get a number that is merged over several rows of a sheet.
	MergedNumbers string `json:"merged_numbers,omitempty"`
	// FooterRows is how many rows at the end of a file are no data. Nil leaves it to be found.
	FooterRows *Count `json:"footer_rows,omitempty"`
	Sheet      string `json:"sheet,omitempty"`
	Records    string `json:"records,omitempty"`
	// Gzip packs the files that are written. Spreadsheet has CSV written for one to open, with no text that it would run.
	Gzip        bool `json:"gzip,omitempty"`
	Spreadsheet bool `json:"spreadsheet,omitempty"`
	// Files holds, by entity, the glob of the files that make it up.
	Files map[string]string `json:"files,omitempty"`
	// Settle is how long a file must have been unchanged. Nil means the default.
	Settle *Duration `json:"settle,omitempty"`

	Auth    *Auth             `json:"auth,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Timeout is how long one request may take, and Concurrency how many lookups may be under way. 0 is the default.
	Timeout     Duration              `json:"timeout,omitempty"`
	RateLimit   *Rate                 `json:"rate_limit,omitempty"`
	Concurrency int                   `json:"concurrency,omitempty"`
	Entities    map[string]Collection `json:"entities,omitempty"`
	// Paging is the default for the Entities that set none.
	Paging *Paging `json:"paging,omitempty"`
	// Idempotent declares that the API honours Idempotency-Key, so a POST or PATCH with an unknown outcome may be retried.
	Idempotent bool `json:"idempotent,omitempty"`
}

// Entity is one entry of a Solution's entities.
type Entity struct {
	// Name is a name, a glob, or "!" and either of those.
	Name           string            `json:"name"`
	Into           string            `json:"into,omitempty"`
	Key            []string          `json:"key,omitempty"`
	Where          string            `json:"where,omitempty"`
	ExcludeColumns []string          `json:"exclude_columns,omitempty"`
	Columns        map[string]Column `json:"columns,omitempty"`
	Deletes        Deletes           `json:"deletes,omitempty"`
	MaxDeletes     *Share            `json:"max_deletes,omitempty"`
	AuditColumns   Audit             `json:"audit_columns,omitempty"`
	// NetChange names the column whose stamp says when a row changed.
	NetChange string `json:"net_change,omitempty"`
	// Lookback is how late a row may commit. Nil means DefaultLookback.
	Lookback *Duration `json:"lookback,omitempty"`
}

// Column renames or retypes one column.
type Column struct {
	Into string `json:"into,omitempty"`
	Type string `json:"type,omitempty"`
}

// Deletes says what becomes of a target's row that the source no longer has. Empty means the default.
type Deletes string

// The ways to treat such a row.
const (
	Mirror Deletes = "mirror"
	Soft   Deletes = "soft"
	Keep   Deletes = "keep"
)

// Audit names a set of columns that say when Sluice created, changed and deleted each row. Empty means none.
type Audit string

// Scribe is SCRIBE_CREATEDON, SCRIBE_MODIFIEDON and SCRIBE_DELETEDON.
const Scribe Audit = "scribe"

const (
	// DefaultParallel takes four connections, which leaves one to a role that is limited to five.
	DefaultParallel = 2
	// MostParallel is the highest Parallel.
	MostParallel = 32
)

// Lanes returns how many operations of a Replication may be under way at once, each on its own pair of connections.
// A place in a pool stands for one pair, and records_per_activity asks for operations that can be told apart in the history.
func (s Solution) Lanes() int {
	if s.ServicePackage != "" || s.RecordsPerActivity > 0 {
		return cmp.Or(s.Parallel, 1)
	}
	return cmp.Or(s.Parallel, DefaultParallel)
}

// Masked returns the Solution without the secrets that it gives outright.
func (s Solution) Masked() Solution {
	s.Connections = maps.Clone(s.Connections)
	for name, connection := range s.Connections {
		s.Connections[name] = connection.edited(masked)
	}
	return s
}

// Encode returns the stored form, which holds no password.
func (s Solution) Encode() string {
	encoded, _ := json.Marshal(s.Masked()) // strings and numbers always encode
	return string(encoded)
}

// Decode reads the stored form.
func Decode(stored string) (Solution, error) {
	var s Solution
	if err := json.Unmarshal([]byte(stored), &s); err != nil {
		return s, fmt.Errorf("read the stored definition: %w", err)
	}
	return s, nil
}

// Hash changes with anything that decides which rows go where. Limits, credentials, the schedule and the owner may change before a resume.
func (s Solution) Hash() string {
	s.Owner, s.Agent, s.MaxFailed, s.MaxDeletes, s.RecordsPerActivity = "", "", nil, nil, 0
	s.Schedule, s.Parallel = nil, 0
	s.Entities = append([]Entity(nil), s.Entities...)
	s.ServicePackage, s.MaxWait, s.Pool = "", nil, nil
	for i := range s.Entities {
		s.Entities[i].MaxDeletes, s.Entities[i].Lookback = nil, nil
	}
	s.Maps = append([]Map(nil), s.Maps...)
	for i := range s.Maps {
		s.Maps[i].MaxWaiting = 0
	}
	s.Connections = maps.Clone(s.Connections)
	for name, c := range s.Connections {
		c.Auth, c.Timeout, c.RateLimit, c.Concurrency, c.Idempotent = nil, 0, nil, 0, false
		s.Connections[name] = c
	}
	return digest(s.Encode())
}

func digest(encoded string) string {
	sum := sha256.Sum256([]byte(encoded))
	return hex.EncodeToString(sum[:16])
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// Expand returns the connection with each ${NAME} replaced.
func (c Connection) Expand(lookup func(name string) (string, bool)) (Connection, error) {
	var err error
	c = c.edited(func(_, text string, _ bool) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			name := reference[2 : len(reference)-1]
			value, ok := lookup(name)
			if !ok && err == nil {
				err = fmt.Errorf("the environment variable %s is not set", name)
			}
			return value
		})
	})
	return c, err
}
