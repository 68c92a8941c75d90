package testenv

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MySQL returns an empty database on the MySQL or MariaDB server that SLUICE_TEST_MYSQL names.
//
// So that one test serves every system, its session is in UTC and reads "names", || and backslashes as standard SQL does,
// and text is compared exactly unless a column says otherwise. See portable for the words that it respells.
func MySQL(t testing.TB) *DB {
	t.Helper()
	server, err := url.Parse(os.Getenv("SLUICE_TEST_MYSQL"))
	if err != nil || server.Host == "" {
		lacks(t, "MySQL or MariaDB")
	}
	admin, name, exact := Connect(t, server.String()), "test_"+strings.ToLower(rand.Text()), "utf8mb4_0900_bin"
	if admin.IsMariaDB() {
		exact = "utf8mb4_nopad_bin"
	}
	admin.Exec("CREATE DATABASE " + name + " COLLATE " + exact)
	t.Cleanup(func() {
		for _, session := range regexp.MustCompile(`(?m)^(\d+)\|[^|]*\|[^|]*\|`+name+`\|`).FindAllStringSubmatch(admin.Query("SHOW PROCESSLIST"), -1) {
			_, _ = admin.Try("KILL " + session[1]) // it may have gone by itself
		}
		admin.Exec("SET foreign_key_checks = 0; DROP DATABASE " + name)
	})
	server.Path = "/" + name
	return Connect(t, server.String())
}

func openMySQL(address string) (*Session, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	cfg := mysql.NewConfig()
	cfg.User, cfg.Addr, cfg.DBName, cfg.MultiStatements = u.User.Username(), u.Host, strings.TrimPrefix(u.Path, "/"), true
	cfg.Passwd, _ = u.User.Password()
	cfg.Logger = new(mysql.NopLogger)
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	session, depth := sqlSession(address, sql.OpenDB(connector), portable), "cte_max_recursion_depth"
	if session.IsMariaDB() {
		depth = "max_recursive_iterations"
	}
	if _, err := session.Rows("SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', time_zone = '+00:00', " + depth + " = 10000000"); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

var (
	portableWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\bAS TEXT\b|\b(?:TEXT|NOCASE|out|of|groups|lines)\b|\bTIMESTAMP(?:TZ)?\b(?:\(| ?')?`)
	inMySQL      = map[string]string{
		"AS TEXT": "AS CHAR", "TEXT": "varchar(255)", "TIMESTAMP": "datetime(6)", "TIMESTAMPTZ": "timestamp(6)", "NOCASE": "utf8mb4_general_ci",
		"out": `"out"`, "of": `"of"`, "groups": `"groups"`, "lines": `"lines"`,
	}
)

// portable gives TEXT, TIMESTAMP and TIMESTAMPTZ, in upper case only, the meaning that they have in the other systems.
// MySQL's own text cannot be a key, and its timestamp has a zone. It also quotes the names that only MySQL reserves.
func portable(statements string) string {
	return portableWord.ReplaceAllStringFunc(statements, func(word string) string {
		if respelt, ok := inMySQL[word]; ok {
			return respelt
		}
		return word
	})
}

// IsMySQL reports whether the database is MySQL or MariaDB.
func (db *Session) IsMySQL() bool { return strings.HasPrefix(db.URL, "mysql:") }

// IsMariaDB tells MariaDB from MySQL and the rest.
func (db *Session) IsMariaDB() bool {
	if !db.IsMySQL() {
		return false
	}
	version, _ := db.Try("SELECT version()") // the next statement reports a lost session
	return strings.Contains(version, "MariaDB")
}
