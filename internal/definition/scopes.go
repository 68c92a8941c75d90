package definition

import (
	"fmt"
	"slices"
	"strings"
)

// system is the kind of thing that a connection's URL names, worded for messages.
type system string

const (
	postgresSystem system = "PostgreSQL"
	mysqlSystem    system = "MySQL"
	sqliteSystem   system = "SQLite"
	fileSystem     system = "files"
	apiSystem      system = "an API"
)

var systemsByScheme = map[string]system{
	"postgres": postgresSystem, "postgresql": postgresSystem, "mysql": mysqlSystem, "sqlite": sqliteSystem,
	"file": fileSystem, "http": apiSystem, "https": apiSystem,
}

// detectSystem returns "" if the scheme is unknown or comes from a variable.
func detectSystem(url string) system {
	scheme, _, _ := strings.Cut(url, ":")
	return systemsByScheme[scheme]
}

// keyScope says where a key of a connection has an effect.
type keyScope struct {
	// systems are those besides files.
	systems []system
	// readFormats and writeFormats are the formats of files, as a source and as a target.
	readFormats, writeFormats []string
}

var (
	csvFormat    = []string{"csv"}
	xlsxFormat   = []string{"xlsx"}
	tableFormats = []string{"csv", "xlsx"}
	textFormats  = []string{"csv", "json", "jsonl"}
	apiScope     = keyScope{systems: []system{apiSystem}}
)

// keyScopes has an entry for every key of Connection but url.
var keyScopes = map[string]keyScope{
	"schema":       {systems: []system{postgresSystem, mysqlSystem}},
	"zero_dates":   {systems: []system{mysqlSystem}},
	"row_security": {systems: []system{postgresSystem}},

	"format":         {readFormats: fileFormats, writeFormats: fileFormats},
	"encoding":       {systems: []system{mysqlSystem}, readFormats: textFormats, writeFormats: textFormats},
	"separator":      {readFormats: csvFormat, writeFormats: csvFormat},
	"decimal":        {readFormats: fileFormats, writeFormats: csvFormat},
	"date_format":    {readFormats: fileFormats, writeFormats: csvFormat},
	"header_row":     {readFormats: tableFormats},
	"header":         {readFormats: tableFormats},
	"quote":          {readFormats: csvFormat},
	"merged_numbers": {readFormats: xlsxFormat},
	"footer_rows":    {readFormats: tableFormats},
	"sheet":          {readFormats: xlsxFormat, writeFormats: xlsxFormat},
	"records":        {systems: []system{apiSystem}, readFormats: []string{"json", "jsonl"}},
	"gzip":           {writeFormats: textFormats},
	"spreadsheet":    {readFormats: csvFormat, writeFormats: csvFormat},
	"files":          {readFormats: fileFormats},
	"settle":         {readFormats: fileFormats},

	"auth": apiScope, "headers": apiScope, "timeout": apiScope, "rate_limit": apiScope, "concurrency": apiScope,
	"entities": apiScope, "paging": apiScope, "idempotent": apiScope,
}

// connectionUse is what a Solution does with one connection.
type connectionUse struct {
	system system
	// format is "" if the files may be of any.
	format            string
	isRead, isWritten bool
}

func (k keyScope) includes(use connectionUse) bool {
	if use.system != fileSystem {
		return slices.Contains(k.systems, use.system)
	}
	hasFormat := func(formats []string) bool {
		return slices.Contains(formats, use.format) || (use.format == "" && formats != nil)
	}
	return (use.isRead && hasFormat(k.readFormats)) || (use.isWritten && hasFormat(k.writeFormats))
}

func (k keyScope) String() string {
	var uses []string
	for _, name := range k.systems {
		uses = append(uses, string(name))
	}
	describeFiles := func(formats []string) string {
		if slices.Equal(formats, fileFormats) {
			return "files"
		}
		return strings.Join(formats, "/") + " files"
	}
	switch {
	case k.readFormats != nil && slices.Equal(k.readFormats, k.writeFormats):
		uses = append(uses, describeFiles(k.readFormats))
	default:
		if k.readFormats != nil {
			uses = append(uses, describeFiles(k.readFormats)+" that are read")
		}
		if k.writeFormats != nil {
			uses = append(uses, describeFiles(k.writeFormats)+" that are written")
		}
	}
	return strings.Join(uses, " and for ")
}

func (u connectionUse) String() string {
	description := strings.TrimSpace(u.format + " " + string(u.system))
	switch {
	case u.system != fileSystem:
		return string(u.system)
	case u.isRead == u.isWritten:
		return description
	case u.isRead:
		return description + " that are read"
	default:
		return description + " that are written"
	}
}

// hasAPIKeys reports whether the connection has a key that only an API takes.
func (c Connection) hasAPIKeys() bool {
	return slices.ContainsFunc(givenKeys(c), func(key string) bool {
		return slices.Equal(keyScopes[key].systems, apiScope.systems) && keyScopes[key].readFormats == nil
	})
}

// CheckKeyScopes returns a PartError for a key that has no effect on the named connection, given its URL and the
// format of its files. format is "" if it is not known. A URL of no known scheme passes.
func (s Solution) CheckKeyScopes(name, url, format string) error {
	use := connectionUse{system: detectSystem(url), format: format}
	if use.system == "" {
		return nil
	}
	use.isRead, use.isWritten = s.findAccess(name)
	for _, key := range givenKeys(s.Connections[name]) {
		if scope := keyScopes[key]; key != "url" && !scope.includes(use) {
			return PartErrorf("connections/"+name+"/"+key,
				"%s is for %s, and has no effect on %s: remove it", key, scope, use)
		}
	}
	if use.system == fileSystem {
		return s.checkFileLookback(name)
	}
	return nil
}

// findAccess reports whether the Solution reads a connection's files, and whether it writes them.
// It reports both for a connection that no Replication or Map uses.
func (s Solution) findAccess(name string) (isRead, isWritten bool) {
	isRead, isWritten = s.Source == name, s.Target == name
	isOfConnection := func(ref Ref) bool {
		connection, _ := ref.Split()
		return connection == name
	}
	for _, m := range s.Maps {
		isRead = isRead || isOfConnection(m.Query.From)
		m.Walk(func(b Block) {
			isLookedUp := (b.Lookup != nil && isOfConnection(b.Lookup.From)) ||
				(b.Fetch != nil && isOfConnection(b.Fetch.From))
			isRead, isWritten = isRead || isLookedUp, isWritten || (b.Create != nil && isOfConnection(b.Create.Into))
		})
	}
	return isRead || !isWritten, isWritten || !isRead
}

// checkFileLookback refuses lookback beside net_change: file, which on any other source names a column.
func (s Solution) checkFileLookback(connection string) error {
	const message = "lookback has no effect with net_change: file, which reads each file once: remove it"
	for i, e := range s.Entities {
		if s.Source == connection && e.NetChange == ByFile && e.Lookback != nil {
			return PartErrorf(fmt.Sprintf("entities/%d/lookback", i), message)
		}
	}
	for i, m := range s.Maps {
		from, _ := m.Query.From.Split()
		if from == connection && m.Query.NetChange == ByFile && m.Query.Lookback != nil {
			return PartErrorf(fmt.Sprintf("maps/%d/query/lookback", i), message)
		}
	}
	return nil
}
