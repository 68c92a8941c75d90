package sqlite

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/sqldb"
)

// A function, CASE or subquery that returns a text decimal unchanged drops its affinity or its collation, and SQLite
// orders any text above any number. This file restores both, so that coalesce(amount, 0) > 200 is numeric.

// selectingFunctions return one of their arguments.
var selectingFunctions = []string{"coalesce", "ifnull", "nullif", "iif", "if", "min", "max"}

// term is a token, or a bracketed group or CASE expression that has been rewritten into one.
type term struct {
	sqldb.Token
	// isDecimal means that its value may be a text decimal, and needsCast that it lacks the affinity or collation.
	isDecimal, needsCast, isSubquery bool
}

// decimalRewriter consumes tokens.
type decimalRewriter struct {
	tokens   []sqldb.Token
	decimals []connector.Column
}

// castDecimalExpressions returns tokens as SQL, with a cast around each expression that returns one of decimals.
func castDecimalExpressions(tokens []sqldb.Token, decimals []connector.Column) string {
	rewriter := decimalRewriter{tokens: tokens, decimals: decimals}
	return spellTerms(rewriter.readTerms(""), true)
}

// readTerms consumes the tokens up to and including closer.
func (r *decimalRewriter) readTerms(closer string) []term {
	var terms []term
	for len(r.tokens) > 0 {
		current := term{Token: r.tokens[0]}
		r.tokens = r.tokens[1:]
		previous := getTerm(terms, len(terms)-1)
		switch {
		case current.Is(closer) && !previous.Is("."):
			return terms
		case current.Is("CASE"):
			branches := r.readTerms("END")
			current.isDecimal = hasDecimalOperand(branches, []string{"THEN", "ELSE"}, "WHEN", "ELSE", "")
			current.Text, current.needsCast = current.Text+spellTerms(branches, false)+" END", current.isDecimal
		case current.Is("(") && previous.Is(selectingFunctions...):
			terms, current = terms[:len(terms)-1], r.readCall(previous)
		case current.Is("("):
			current = r.readGroup(current, previous)
		case r.isDecimalName(current.Text):
			for len(terms) >= 2 && terms[len(terms)-1].Is(".") {
				qualifier := terms[len(terms)-2]
				current.Gap, current.Text = qualifier.Gap, qualifier.Text+"."+current.Text
				terms = terms[:len(terms)-2]
			}
			current.isDecimal = true
		}
		terms = append(terms, current)
	}
	return terms
}

// readCall consumes the arguments of one of selectingFunctions.
func (r *decimalRewriter) readCall(name term) term {
	arguments := r.readTerms(")")
	name.isDecimal = hasDecimalOperand(arguments, []string{"", ",", "DISTINCT"}, ",", "")
	list := spellTerms(arguments, false)
	comparesArguments := name.Is("nullif", "min", "max") && slices.ContainsFunc(arguments, isComma)
	if name.isDecimal && comparesArguments {
		var items []string
		for len(arguments) > 0 {
			end := slices.IndexFunc(append(slices.Clip(arguments), term{Text: ","}), isComma)
			items = append(items, castToDecimal(spellTerms(arguments[:end], false)))
			arguments = arguments[min(end+1, len(arguments)):]
		}
		list = strings.Join(items, ", ")
	}
	name.Text += "(" + list + ")"
	for len(r.tokens) >= 2 && r.tokens[0].Is("FILTER", "OVER") { // these clauses belong inside the cast
		keyword, clause := r.tokens[0], term{Token: r.tokens[1]}
		r.tokens = r.tokens[2:]
		if clause.Is("(") {
			clause = r.readGroup(clause, term{})
		}
		name.Text += sqldb.Spell([]sqldb.Token{keyword, clause.Token})
	}
	name.needsCast = name.isDecimal
	return name
}

// readGroup consumes what follows the opening bracket open.
func (r *decimalRewriter) readGroup(open, previous term) term {
	inner := r.readTerms(")")
	open.Text += spellTerms(inner, !previous.Is("IN")) + ")"
	switch {
	case previous.Is("IN", "EXISTS"):
	case len(inner) == 1:
		open.isDecimal = inner[0].isDecimal
	case getTerm(inner, 0).Is("SELECT"):
		open.isDecimal = hasDecimalOperand(inner, []string{"SELECT", "DISTINCT"}, "FROM", "AS", "")
		open.isSubquery = true
	}
	return open
}

func (r *decimalRewriter) isDecimalName(text string) bool {
	name := strings.Trim(text, "\"`[]")
	return slices.ContainsFunc(r.decimals, func(c connector.Column) bool { return strings.EqualFold(c.Name, name) })
}

// hasDecimalOperand reports whether a text decimal stands alone between one of before and one of after.
// The empty string stands for either end of terms.
func hasDecimalOperand(terms []term, before []string, after ...string) bool {
	for i, t := range terms {
		if t.isDecimal && getTerm(terms, i-1).Is(before...) && getTerm(terms, i+1).Is(after...) {
			return true
		}
	}
	return false
}

// spellTerms returns the SQL of terms. With keepsNames, a result column with no alias is not cast, because its text
// is its name. A subquery is cast only beside a comparison, since it may be a table elsewhere.
func spellTerms(terms []term, keepsNames bool) string {
	var sql strings.Builder
	isInSelectList := false
	for i, t := range terms {
		previous, next := getTerm(terms, i-1), getTerm(terms, i+1)
		isInSelectList = t.Is("SELECT") || (isInSelectList && !t.Is("FROM"))
		isUnaliased := isInSelectList && previous.Is("SELECT", "DISTINCT", ",") && next.Is(",", "FROM", "")
		isCompared := previous.Is("<", ">", "=", "BETWEEN", "AND", "BY") ||
			next.Is("<", ">", "=", "!", "BETWEEN", "IN", "IS", "NOT")
		sql.WriteString(t.Gap)
		if (t.needsCast && (!keepsNames || !isUnaliased)) || (t.isSubquery && t.isDecimal && isCompared) {
			t.Text = castToDecimal(t.Text)
		}
		sql.WriteString(t.Text)
	}
	return sql.String()
}

func castToDecimal(expression string) string {
	return "(CAST(" + expression + " AS TEXT) COLLATE " + decimalCollation + ")"
}

// getTerm returns the zero term if index is out of range.
func getTerm(terms []term, index int) term {
	if index < 0 || index >= len(terms) {
		return term{}
	}
	return terms[index]
}

func isComma(t term) bool { return t.Is(",") }
