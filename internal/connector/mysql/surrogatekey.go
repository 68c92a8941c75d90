package mysql

import (
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/record"
)

// surrogateKey is the invisible primary key of a keyless table on a server that requires one. Describe omits it.
const surrogateKey = connector.Reserved + "row"

// isPrimaryKeyRequired reports whether err is due to MySQL's sql_require_primary_key or to MariaDB's
// innodb_force_primary_key.
func isPrimaryKeyRequired(err error) bool {
	const tableWithoutPrimaryKey, requiresPrimaryKey = 3750, 1173
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (e.Number == tableWithoutPrimaryKey || e.Number == requiresPrimaryKey)
}

func (s *Session) declareSurrogateKey() connector.Column {
	invisible := "/*!80023 INVISIBLE */"
	if s.isMaria { // it ignores MySQL 8's version comments
		invisible = "INVISIBLE"
	}
	declaration := "bigint NOT NULL AUTO_INCREMENT " + invisible + " PRIMARY KEY"
	return connector.Column{Name: surrogateKey, Type: record.Type{Native: declaration}}
}
