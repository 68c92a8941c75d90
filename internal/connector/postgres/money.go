package postgres

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/connector"
	"github.com/sluice/sluice/internal/connector/typemap"
	"github.com/sluice/sluice/internal/record"
)

// The server stores money as an int64 count of minor units. lc_monetary sets its scale and its text format.
const (
	moneyName      = "money"
	moneyArrayName = "money[]"
	numericArray   = "numeric[]"
	moneyOID       = 790
	moneyArrayOID  = 791
)

// moneyFormatColumns selects the arguments of newMoneyFormat.
const moneyFormatColumns = `scale(0::money::numeric), substring(0::money::text FROM '0([^0])0')`

// moneyFormat describes money under a session's lc_monetary.
type moneyFormat struct {
	columnType   record.Type
	decimalPoint string
}

// newMoneyFormat takes a NULL decimalPoint where scale is 0.
func newMoneyFormat(scale, decimalPoint record.Value) moneyFormat {
	columnType, _ := typemap.Postgres.Read(moneyName)
	columnType.Scale = int(scale.Int())
	return moneyFormat{columnType: columnType, decimalPoint: cmp.Or(decimalPoint.Raw(), ".")}
}

// isMoney reports whether t is money or an array of it.
func isMoney(t *record.Type) bool {
	return t.System == system && (t.Native == moneyName || t.Native == moneyArrayName)
}

// replaceMoneyWithNumeric returns the numeric or numeric[] type that holds the values of t under any lc_monetary.
func replaceMoneyWithNumeric(t record.Type) record.Type {
	if t.Opaque {
		t.Native, t.Scale = numericArray, 0
		return t
	}
	return typemap.Postgres.Create(t)
}

// getReadType returns the type in which c is selected. The text of money[] would depend on lc_monetary.
func getReadType(c connector.Column) string {
	if c.Type.Native == moneyArrayName {
		return numericArray
	}
	return baseType(c)
}

// buildReadExpression implements sqldb.Dialect.Read.
func buildReadExpression(column string, c connector.Column) string {
	if c.Type.Native == moneyArrayName {
		return cast(column, numericArray)
	}
	return column
}

func decodeMoney(minorUnits int64, scale int) record.Value {
	text := strconv.FormatInt(minorUnits, 10)
	if scale == 0 {
		return record.NewDecimal(text)
	}
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	pointIndex := len(digits) - scale
	return record.NewDecimal(sign + digits[:pointIndex] + "." + digits[pointIndex:])
}

// encodeMoney returns amount in minor units. It rejects an amount that the server would round.
func encodeMoney(amount record.Value, moneyType *record.Type) (int64, error) {
	scaled, err := record.Convert(amount, moneyType, record.Notation{})
	if err != nil {
		return 0, connector.Rejected(err)
	}
	minorUnits, err := strconv.ParseInt(strings.Replace(scaled.Raw(), ".", "", 1), 10, 64)
	if err != nil {
		return 0, connector.Rejected(fmt.Errorf("%.80q does not fit money: it is out of range", amount))
	}
	return minorUnits, nil
}

// formatAmount returns amount as the server parses it. Under de_DE, the server would parse 12.50 as 1250.
func (f moneyFormat) formatAmount(amount record.Value) (record.Value, error) {
	minorUnits, err := encodeMoney(amount, &f.columnType)
	canonical := decodeMoney(minorUnits, f.columnType.Scale).Raw()
	return record.NewText(strings.Replace(canonical, ".", f.decimalPoint, 1)), err
}

var arrayElement = regexp.MustCompile(`"[^"]*"|[^{},\s]+`)

// formatArray applies formatAmount to each element of an array literal.
func (f moneyFormat) formatArray(array record.Value) (record.Value, error) {
	start := max(strings.IndexByte(array.Raw(), '{'), 0) // after any explicit bounds
	var firstErr error
	elements := arrayElement.ReplaceAllStringFunc(array.Raw()[start:], func(element string) string {
		if strings.EqualFold(element, "NULL") {
			return element
		}
		amount, err := f.formatAmount(record.NewText(strings.Trim(element, `"`)))
		firstErr = cmp.Or(firstErr, err)
		return `"` + amount.Raw() + `"`
	})
	return record.NewText(array.Raw()[:start] + elements), firstErr
}

func (f moneyFormat) formatValue(value record.Value, isArray bool) (record.Value, error) {
	switch {
	case value.IsNull():
		return value, nil
	case isArray:
		return f.formatArray(value)
	default:
		return f.formatAmount(value)
	}
}

// formatRows returns rows with their money columns formatted for text input. It does not modify rows.
func (f moneyFormat) formatRows(columns []connector.Column, rows record.Batch) (record.Batch, error) {
	if !slices.ContainsFunc(columns, func(c connector.Column) bool { return isMoney(&c.Type) }) {
		return rows, nil
	}
	cells := make([]record.Value, 0, rows.Len()*len(columns))
	for row := range rows.Len() {
		for i, value := range rows.Row(row) {
			var err error
			if columnType := &columns[i].Type; isMoney(columnType) {
				value, err = f.formatValue(value, columnType.Opaque)
			}
			if err != nil {
				return rows, fmt.Errorf("%s: %w", columns[i].Stored(), err)
			}
			cells = append(cells, value)
		}
	}
	return record.NewBatch(len(columns), cells), nil
}

// formatArgs returns args with the money parameters among them formatted for text input. It does not modify args.
func (f moneyFormat) formatArgs(paramOIDs []uint32, args []record.Value) ([]record.Value, error) {
	for i, oid := range paramOIDs[:min(len(paramOIDs), len(args))] {
		if oid != moneyOID && oid != moneyArrayOID {
			continue
		}
		formatted, err := f.formatValue(args[i], oid == moneyArrayOID)
		if err != nil {
			return nil, err
		}
		args = slices.Clone(args)
		args[i] = formatted
	}
	return args, nil
}
