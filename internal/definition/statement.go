package definition

import (
	"regexp"
	"slices"
	"strings"
)

var (
	transactionWords = []string{"BEGIN", "COMMIT", "ROLLBACK", "END", "ABORT", "SAVEPOINT", "RELEASE", "START"}
	// filler takes in the opening of a /*! comment, whose content MySQL runs.
	filler  = regexp.MustCompile(`^(?:[\s;]|(?:--|#)[^\r\n]*|/\*M?!\d*)*`)
	sqlWord = regexp.MustCompile(`^\w*`)
)

// isTransactionStatement reads the SQL both ways, since comments nest in PostgreSQL but not in MySQL or SQLite.
func isTransactionStatement(sql string) bool {
	return slices.ContainsFunc([]bool{false, true}, func(nests bool) bool {
		first, rest := nextWord(sql, nests)
		second, _ := nextWord(rest, nests)
		return slices.Contains(transactionWords, first) || (first == "PREPARE" && second == "TRANSACTION")
	})
}

// nextWord returns, in upper case, the word after any leading comments, and what follows it.
func nextWord(sql string, nests bool) (word, rest string) {
	for depth := 0; sql != ""; {
		if depth == 0 {
			sql = sql[len(filler.FindString(sql)):]
		}
		switch {
		case strings.HasPrefix(sql, "/*") && (depth == 0 || nests):
			sql, depth = sql[2:], depth+1
		case depth == 0:
			word = sqlWord.FindString(sql)
			return strings.ToUpper(word), sql[len(word):]
		case strings.HasPrefix(sql, "*/"):
			sql, depth = sql[2:], depth-1
		default:
			sql = sql[1:]
		}
	}
	return "", ""
}
