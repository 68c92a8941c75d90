package mysql_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/mysql"
	"github.com/sluice/sluice/internal/testenv"
)

func TestATableIsReferredToUnlessTheServerShowsThatItIsNot(t *testing.T) {
	t.Parallel()
	db, elsewhere := testenv.MySQL(t), testenv.MySQL(t)
	address, err := url.Parse(db.URL)
	must(t, err)
	name := strings.TrimPrefix(address.Path, "/")
	db.Exec(`CREATE TABLE "Parent" (id int PRIMARY KEY); CREATE TABLE "odd-name" (id int PRIMARY KEY); CREATE TABLE alone (id int PRIMARY KEY)`)
	elsewhere.Exec(`CREATE TABLE child (a int, b int, FOREIGN KEY (a) REFERENCES ` + name + `."Parent" (id), FOREIGN KEY (b) REFERENCES ` + name + `."odd-name" (id))`)
	user := name[max(len(name)-32, 0):]
	db.Exec("CREATE USER " + user + "@'127.0.0.1'; GRANT ALL ON " + name + ".* TO " + user + "@'127.0.0.1'")
	defer db.Exec("DROP USER " + user + "@'127.0.0.1'")
	address.User = url.User(user)

	for _, c := range []struct {
		url, table string
		referred   bool
	}{{db.URL, "Parent", true}, {db.URL, "odd-name", true}, {db.URL, "alone", false}, {address.String(), "Parent", true}} {
		s, err := mysql.Open(t.Context(), connector.Config{URL: c.url, Access: connector.ReadWrite})
		must(t, err)
		e, err := s.Describe(t.Context(), c.table)
		must(t, err)
		must(t, s.Close())
		if e.Referred != c.referred {
			t.Errorf("through %s, %s is referred to: %t", c.url, c.table, e.Referred)
		}
	}
}
