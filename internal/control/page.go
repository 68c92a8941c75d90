package control

import (
	"encoding/base64"
	"encoding/json"
	"iter"
)

// LargestPage is the most items that one call returns.
const LargestPage = 1000

// Page asks for part of a list.
type Page struct {
	// Cursor is empty, or the Next of the page before.
	Cursor string
	// Limit is LargestPage if it is 0 or larger.
	Limit int
}

// List is part of a list. Items that are added or removed meanwhile do not shift the next part.
type List[T any] struct {
	Items []T
	// Next is empty on the last page.
	Next string
}

// paged fetches the rows of a page, by the key of the row before them.
func paged[Row, Key any](p Page, keyOf func(Row) Key, fetch func(after Key, most int) ([]Row, error)) (List[Row], error) {
	var after Key
	if p.Cursor != "" && !readKey(p.Cursor, &after) {
		return List[Row]{}, Refuse(Invalid, "the cursor is not one that this list gave")
	}
	if p.Limit <= 0 || p.Limit > LargestPage {
		p.Limit = LargestPage
	}
	rows, err := fetch(after, p.Limit+1)
	if err != nil || len(rows) <= p.Limit {
		return List[Row]{Items: rows}, err
	}
	return List[Row]{Items: rows[:p.Limit], Next: writeKey(keyOf(rows[p.Limit-1]))}, nil
}

// writeKey returns a row's key as a cursor or an ID.
func writeKey[Key any](key Key) string {
	text, _ := json.Marshal(key) // keys are strings and numbers, which always encode
	return base64.RawURLEncoding.EncodeToString(text)
}

func readKey[Key any](written string, into *Key) bool {
	text, err := base64.RawURLEncoding.DecodeString(written)
	return err == nil && json.Unmarshal(text, into) == nil
}

// shown turns a page of rows into what people see of them.
func shown[Row, T any](rows List[Row], show func(Row) T) List[T] {
	items := make([]T, len(rows.Items))
	for i, row := range rows.Items {
		items[i] = show(row)
	}
	return List[T]{Items: items, Next: rows.Next}
}

// Each yields a whole list, a page at a time, and ends after an error.
func Each[T any](list func(Page) (List[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page := (Page{}); ; {
			part, err := list(page)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range part.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Cursor = part.Next; page.Cursor == "" {
				return
			}
		}
	}
}

// All returns a whole list.
func All[T any](list func(Page) (List[T], error)) ([]T, error) {
	all := []T{}
	for item, err := range Each(list) {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
