package api

import (
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/sluice/sluice/internal/control"
)

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"The most items to give."`
	Cursor string `query:"cursor" maxLength:"2000" doc:"Where to go on from. The header Link of the page before has it."`
	url    url.URL
}

// Resolve implements huma.Resolver.
func (p *Paging) Resolve(ctx huma.Context) []error {
	p.url = ctx.URL()
	return nil
}

// page is a bare array, as the command line prints it.
type page[T any] struct {
	Link string `header:"Link" doc:"The next page, as rel=\"next\", unless this is the last."`
	Body []T    `nullable:"false"`
}

func pageOf[T any](p Paging, fetch func(control.Page) (control.List[T], error)) (*page[T], error) {
	list, err := fetch(control.Page{Cursor: p.Cursor, Limit: p.Limit})
	result := &page[T]{Body: list.Items}
	if list.Next != "" {
		query := p.url.Query()
		query.Set("cursor", list.Next)
		result.Link = "<" + p.url.EscapedPath() + "?" + query.Encode() + `>; rel="next"`
	}
	return result, err
}
