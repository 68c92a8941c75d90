package definition

import "time"

// TypeIntegration is the type of a Solution that runs Maps.
const TypeIntegration = "integration"

// Map queries a source, and takes each record through its Blocks.
type Map struct {
	Name   string  `json:"name"`
	Query  Query   `json:"query"`
	Blocks []Block `json:"blocks"`
	// MaxWaiting is how many records may be in a Wait at once. 0 means one.
	MaxWaiting int `json:"max_waiting,omitempty"`
}

// Query is a Map's source.
type Query struct {
	// From is CONNECTION.ENTITY, or with SQL just the connection.
	From Ref    `json:"from"`
	As   string `json:"as"`
	// Key identifies a record. Empty means the primary key.
	Key   []string `json:"key,omitempty"`
	Where string   `json:"where,omitempty"`
	SQL   string   `json:"sql,omitempty"`
	// Types declares the types of columns, by name.
	Types map[string]string `json:"types,omitempty"`
	// NetChange names the column whose stamp says when a row changed.
	NetChange string `json:"net_change,omitempty"`
	// Lookback is how late a row may commit. Nil means DefaultLookback.
	Lookback *Duration `json:"lookback,omitempty"`
	// Since is where net change starts: SinceNow, a time, or empty for the beginning.
	Since string `json:"since,omitempty"`
}

// The defaults and special values of a Query.
const (
	DefaultLookback = 10 * time.Minute
	SinceNow        = "now"
)

// Duration is a length of time, written in units from ms to d.
type Duration time.Duration

// Ref names an entity as CONNECTION.ENTITY.
type Ref string

// Formula is an expression in expr's syntax.
type Formula string

// Assignments give formulas to names, in the order of the file.
type Assignments []Assignment

// Assignment is one name and its formula.
type Assignment struct {
	Name    string  `json:"name"`
	Formula Formula `json:"formula"`
}

// Block is one stage of a Map. It is of exactly one kind; Then and Else belong to If.
type Block struct {
	Lookup   *Lookup     `json:"lookup,omitempty"`
	Fetch    *Fetch      `json:"fetch,omitempty"`
	Create   *Write      `json:"create,omitempty"`
	Update   *Write      `json:"update,omitempty"`
	Upsert   *Write      `json:"upsert,omitempty"`
	Delete   *Write      `json:"delete,omitempty"`
	Execute  *Execute    `json:"execute,omitempty"`
	If       Formula     `json:"if,omitempty"`
	Then     []Block     `json:"then,omitempty"`
	Else     []Block     `json:"else,omitempty"`
	Let      Assignments `json:"let,omitempty"`
	ForEach  *ForEach    `json:"for_each,omitempty"`
	Continue bool        `json:"continue,omitempty"`
	Break    bool        `json:"break,omitempty"`
	Fail     Formula     `json:"fail,omitempty"`
	Exit     *Exit       `json:"exit,omitempty"`
	Wait     *Wait       `json:"wait,omitempty"`
	Reply    *Reply      `json:"reply,omitempty"`
	// OnError is Ignore to let the record go on, or else empty.
	OnError string `json:"on_error,omitempty"`
}

// Ignore is the OnError that lets a record go on.
const Ignore = "ignore"

// Lookup finds one record.
type Lookup struct {
	From     Ref         `json:"from"`
	As       string      `json:"as"`
	Match    Assignments `json:"match"`
	Optional bool        `json:"optional,omitempty"`
	OrderBy  []Order     `json:"order_by,omitempty"`
}

// Fetch finds every match. With no Match, that is every row.
type Fetch struct {
	From    Ref         `json:"from"`
	As      string      `json:"as"`
	Match   Assignments `json:"match,omitempty"`
	OrderBy []Order     `json:"order_by,omitempty"`
	Limit   int         `json:"limit,omitempty"`
	Blocks  []Block     `json:"blocks,omitempty"`
}

// Order is a column to sort by, written as "name", "name asc" or "name desc".
type Order struct {
	Column     string
	Descending bool
}

// Write creates, updates, upserts or deletes one record.
type Write struct {
	Into        Ref         `json:"into"`
	Match       Assignments `json:"match,omitempty"`
	Set         Assignments `json:"set,omitempty"`
	SetOnCreate Assignments `json:"set_on_create,omitempty"`
	As          string      `json:"as,omitempty"`
}

// Execute runs a statement with bound arguments, or makes an HTTP call.
type Execute struct {
	Connection string `json:"connection"`
	SQL        string `json:"sql,omitempty"`
	Method     string `json:"method,omitempty"`
	Path       string `json:"path,omitempty"`
	// Args that the file gives by name are one formula, for an object.
	Args    []Formula   `json:"args,omitempty"`
	Headers Assignments `json:"headers,omitempty"`
	Body    Formula     `json:"body,omitempty"`
	As      string      `json:"as,omitempty"`
}

// ForEach runs its Blocks for each element of a list.
type ForEach struct {
	In     Formula `json:"in"`
	As     string  `json:"as"`
	Blocks []Block `json:"blocks"`
}

// Exit leaves the Map, or with Error ends the run.
type Exit struct {
	// Error is a formula, or plain words that hold no double quote.
	Error string `json:"error,omitempty"`
}

// Wait holds a record for a Duration, or until a time.
type Wait struct {
	For   Duration `json:"for,omitempty"`
	Until Formula  `json:"until,omitempty"`
}
